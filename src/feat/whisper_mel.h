// Whisper's features of 16 kHz audio: the logs of the power under triangles on Slaney's mel scale, every 10
// ms.
#pragma once

#include <span>

#include "matrix/matrix.h"

namespace jebena {

constexpr int kWhisperRate = 16000, kWhisperStep = 160;

// A row of magnitudes for each whole step. Full scale is 32768.
Matrix WhisperSpectrogram(std::span<const float> signal);
Matrix WhisperFeatures(Matrix spectrogram, int filters);

}  // namespace jebena
