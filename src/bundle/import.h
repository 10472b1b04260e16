// Makes a bundle of a model from Hugging Face or of Vosk's, as it is.
#pragma once

#include <string>

namespace jebena {

// The language may be empty.
void ImportModel(const std::string& name, const std::string& language, bool int8, const std::string& target);

// Lines of a name and a value, for egs/finetune.
std::string DescribePretrained(const std::string& name, const std::string& language);

}  // namespace jebena
