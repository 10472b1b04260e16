// Changes of speed and volume, which wav.scp asks for with commands such as "wav-perturb --speed=0.9 a.wav -
// |".
#pragma once

#include <string>

#include "feat/audio.h"

namespace jebena {

// Rounds and clips the result as a 16-bit file would.
Audio Perturb(const Audio& audio, double speed, float volume);

// Reads a file or a command's output. A lone wav-perturb command is carried out in this process, with the
// same result: starting a shell and a program would take several times as long as the work.
Audio LoadAudio(const std::string& place);

}  // namespace jebena
