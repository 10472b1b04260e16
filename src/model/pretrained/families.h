// What each family's config.json means.
#pragma once

#include "model/pretrained/encoder.h"

namespace jebena {

// `prefix` is "model.encoder.", or in the files of a bare WhisperModel "encoder.".
PretrainedEncoder DescribeWhisper(const Json& config, const Json& preprocessor, const std::string& prefix);
PretrainedEncoder DescribeWav2vec2(const Json& config, const Json& preprocessor, const std::string& prefix);

}  // namespace jebena
