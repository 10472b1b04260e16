// Asterisk's English telephone prompts, as Debian packages them: one speaker, at 8 kHz.
#pragma once

#include <string>

#include "data/data_dir.h"

namespace jebena {

// Drops remarks in brackets, spells out digits, * and #, and keeps only lower-case letters and apostrophes.
std::string NormalisePrompt(std::string_view text);

struct PromptSets {
  DataDir train, test;
  int without_words = 0, without_audio = 0;
};
// `transcripts` has lines such as "digits/7: seven", which is the utterance digits-7. In the byte order of
// the ids, every tenth is for testing.
PromptSets ReadPrompts(const std::string& transcripts, const std::string& audio_folder);

}  // namespace jebena
