// Mel filter-bank energies and cepstra. For a block of frames, with P its power spectra,
//   fbank = log(P M')    M: triangles, evenly spaced on the scale mel(f) = 1127 ln(1 + f / 700)
//   mfcc  = fbank D'     D: the first rows of the orthonormal DCT-II, row i times 1 + (Q / 2) sin(pi i / Q)
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/options.h"
#include "feat/spectrum.h"
#include "matrix/frame_map.h"
#include "matrix/matrix.h"

namespace jebena {

enum class MelKind { kFilterBank, kCepstra };

struct MelOptions {
  explicit MelOptions(MelKind kind) : kind(kind), use_energy(kind == MelKind::kCepstra) {}
  void Register(Options& options);

  MelKind kind;
  FrameOptions frames;
  float dither = 1;
  int bins = 23;
  float low_frequency = 20, high_frequency = 0;
  bool use_energy;
  float energy_floor = 0;
  bool htk_order = false;

  bool use_log = true, use_power = true;  // Filter banks only.
  int cepstra = 13;                       // Cepstra only, as is the lifter, Q.
  float lifter = 22;
};

// M, over the bins below the Nyquist frequency, and D.
Matrix MelFilters(const MelOptions& options, int fft_size);
Matrix LifteredCosines(const MelOptions& options);

class MelExtractor {
 public:
  explicit MelExtractor(const MelOptions& options);

  int dim() const;
  // A row per frame, so none for too short a signal. The dither depends on the utterance's name alone,
  // and on where in it the signal begins.
  Matrix Compute(std::vector<float> signal, const std::string& utterance, int64_t first_sample = 0);

 private:
  void ComputeBlock(std::span<const float> signal, int first_frame, MatrixView features);
  void PlaceEnergy(float energy, std::span<float> feature) const;

  MelOptions options_;
  SpectrumAnalyser analyser_;
  FrameMap filters_, cosines_;
  Matrix power_, bands_;
  std::vector<float> energies_;
};

}  // namespace jebena
