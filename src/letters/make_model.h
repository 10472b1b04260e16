// New letter models: from nothing, from the first layers of a trained one, or from a pretrained encoder.
#pragma once

#include <string>

#include "letters/letter_model.h"

namespace jebena {

struct DeepSpeechOptions {
  void Register(Options& options);
  bool operator==(const DeepSpeechOptions&) const = default;

  int hidden = 0;
  float dropout = 0.05F;
  float dropout2 = -1, dropout3 = -1, dropout6 = -1;  // Below 0, the same as `dropout`.
  float clip = 20;
  bool layer_norm = false;
};

NetworkText DeepSpeechNetwork(const DeepSpeechOptions& options);

// What is left empty or negative comes from the source model, or else is the default of the kind of features.
struct ModelOptions {
  void Register(Options& options);

  std::string alphabet_file, tokens_file, lexicon;
  AlphabetOptions alphabet;
  float transition_diagonal = 0;

  std::string feature_kind, normalize;
  int sample_rate = -1, filters = -1, cepstra = -1;
  float window_ms = -1, step_ms = -1;
  int height = -1, pad = -1;
  std::string invert, direction;

  std::string xconfig, arch, returnn;
  DeepSpeechOptions deepspeech;
  int seed = 0;

  std::string source_model;
  int drop_layers = 0;

  std::string pretrained, head = "ctc", language;
  int freeze = -1, lora_rank = 0;
  float head_rate_factor = 10, mask_share = 0;
};

// That of the model's source, for its features and alphabet. Errors call the text `name`.
Network BuildNetwork(const LetterModel& model, const std::string& name, int seed);

LetterModel MakeLetterModel(const ModelOptions& options);

}  // namespace jebena
