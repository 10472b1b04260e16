// The features of DeepSpeech and of wav2letter. Both sum the magnitudes of a short-time spectrum under
// triangles that are evenly spaced on the mel scale, and take logs.
//
//               samples   window          pre-emphasis   band         floor   then
//   deepspeech  +-1       periodic Hann   none           from 20 Hz   1e-12   DCT-II, times sqrt(2 / filters)
//   wav2letter  +-32768   Hamming         0.97           from 0 Hz    1       nothing
//
// Pretrained models read the kinds "whisper" and "waveform", whose frames are single samples. The kind
// "image" is the pixels of a line of writing.
#pragma once

#include <span>
#include <string>

#include "base/encoding.h"
#include "feat/audio.h"
#include "feat/frame_stream.h"
#include "image/image_features.h"

namespace jebena {

struct FeatureSettings {
  // The system's own settings.
  static FeatureSettings Of(const std::string& kind);
  static FeatureSettings OfWaveform(int sample_rate, bool normalize);
  // Throws unless features can be computed with these.
  void Check() const;

  bool is_image() const { return kind == "image"; }
  bool is_pretrained() const { return kind == "whisper" || kind == "waveform"; }
  // Of a frame, or of a pixel.
  int dim() const { return is_image() ? 1 : cepstra > 0 ? cepstra : filters; }
  int FrameCount(int samples) const;

  static FeatureSettings Read(Reader& in);
  void Write(Writer& out) const;
  std::string ToString() const;
  bool operator==(const FeatureSettings&) const = default;

  std::string kind = "deepspeech";
  int sample_rate = 16000;
  float window_ms = 32, step_ms = 20;
  int filters = 40;
  int cepstra = 26;  // 0 leaves the logs as they are.
  // To mean 0 and deviation 1 over an utterance: "none", "utterance" (all values together) or "dimension".
  std::string normalize = "none";
  ImageOptions image = {};  // The only settings of that kind.
};

// Augmentation acts between these steps. A signal is one channel at the settings' rate, of full scale 32768.
std::vector<float> ToSignal(const FeatureSettings& settings, Audio audio);
// A row of magnitudes per frame.
Matrix Spectrogram(const FeatureSettings& settings, std::span<const float> signal);
Matrix FeaturesOfSpectrogram(const FeatureSettings& settings, const Matrix& spectrogram);

// All three steps.
Matrix ComputeFeatures(const FeatureSettings& settings, Audio audio);
// For settings with which a frame depends on its own samples alone.
FrameStream StreamFeatures(const FeatureSettings& settings);

}  // namespace jebena
