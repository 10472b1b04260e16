// Letter models and features from the encoders of pretrained models.
#pragma once

#include "letters/letter_model.h"
#include "model/pretrained/encoder.h"

namespace jebena {

FeatureSettings FeaturesFor(const PretrainedEncoder& encoder);

// With its own decoder. Its encoder is frozen up to the depth `frozen`.
LetterModel WhisperToFineTune(ModelFiles& files, const std::string& language, int frozen);

// A wav2vec2 or HuBERT model with its own CTC head. `language` chooses an adapter of MMS.
LetterModel ImportCtcModel(ModelFiles& files, const std::string& language);

}  // namespace jebena
