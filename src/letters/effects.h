// The changes that augmentation makes, with nothing random about them. Signals have a full scale of 32768.
#pragma once

#include <span>
#include <vector>

#include "matrix/matrix.h"

namespace jebena {

// Scales the peak to `dbfs`, and clips. As in DeepSpeech, a peak at full scale counts as 3.0103.
void SetPeakLevel(double dbfs, std::span<float> signal);
// Adds the noise at `snr` decibels below the signal's power. The peak stays as it was.
void Overlay(std::span<const float> noise, double snr, std::span<float> signal);
// Adds the echoes of five feedback combs, the first after `delay` samples and the others up to 31 / 17 times
// later. Each echo is `decay` decibels below the one before. The peak stays as it was.
void Reverberate(double delay, double decay, std::span<float> signal);
// Resamples to `low_rate` and back, which removes what lies above half of it.
void LimitBand(int rate, int low_rate, std::span<float> signal);

// By linear interpolation, with the first and last rows kept.
Matrix StretchRows(const Matrix& values, int rows);
// Moves what was in column k to column k * factor.
Matrix ScaleFrequencies(const Matrix& spectrogram, double factor);

}  // namespace jebena
