// Rooms and sounds for augmentation, so that no corpus of them has to be fetched. Each stream gives another.
#pragma once

#include <vector>

#include "base/random.h"

namespace jebena {

// The impulse response from a speaker to a microphone, in a room between a study and a classroom. Its first
// sample is the direct sound, and is 1.
std::vector<float> SimulateRoom(int rate, Random random);

// These have a power of 1.
// Hiss, rumble or something between, perhaps with the hum of the mains, swells and knocks.
std::vector<float> SimulateNoise(int rate, size_t samples, Random random);
// A few instruments that play random notes of a scale, perhaps over drums.
std::vector<float> SimulateMusic(int rate, size_t samples, Random random);

}  // namespace jebena
