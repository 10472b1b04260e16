#include "whisper/tokenizer.h"

#include <unicode/regex.h>

#include "base/text.h"

namespace jebena {

WhisperTokenizer::WhisperTokenizer(const WhisperSetup& setup) {
  for (int token = 0; const std::string& piece : setup.vocabulary.pieces) tokens_.emplace(piece, token++);
  const auto add = [&](const std::vector<std::string>& pair) {
    if (pair.size() != 2) Fail("a merge of the tokenizer should have two pieces, and not {}", pair.size());
    ranks_.emplace(std::pair(BytesOfPiece(pair[0]), BytesOfPiece(pair[1])), ranks_.size());
  };
  if (setup.files.contains("merges.txt")) {
    for (const std::string& line : Split(setup.files.at("merges.txt"), "\r\n")) {
      if (!line.empty() && !line.starts_with("#version")) add(SplitWords(line));
    }
    return;
  }
  for (const Json& merge : setup.Parse("tokenizer.json")["model"]["merges"].Items()) {
    std::vector<std::string> pair;
    for (const Json& part : merge.is_text() ? std::vector{merge} : merge.Items())
      std::ranges::move(SplitWords(part.Text()), std::back_inserter(pair));
    add(pair);
  }
}

// Beginning with single bytes, the neighbours of the lowest rank merge until none can.
void WhisperTokenizer::AddWord(const std::string& word, std::vector<int>& tokens) const {
  std::vector<std::string> parts;
  for (const char byte : word) parts.emplace_back(1, byte);
  for (;;) {
    std::pair<int, size_t> best = {INT32_MAX, 0};
    for (size_t i = 1; i < parts.size(); ++i) {
      if (const auto found = ranks_.find({parts[i - 1], parts[i]}); found != ranks_.end())
        best = std::min(best, {found->second, i});
    }
    if (best.second == 0) break;
    parts[best.second - 1] += parts[best.second];
    parts.erase(parts.begin() + static_cast<ptrdiff_t>(best.second));
  }
  for (const std::string& part : parts) {
    if (!tokens_.contains(part)) Fail("the model has no token for a part of {}", Excerpt(word));
    tokens.push_back(tokens_.at(part));
  }
}

std::vector<int> WhisperTokenizer::Encode(const std::string& text) const {
  // No token crosses the ends of an English clitic, or of a run of letters, of digits or of other marks. A
  // run takes the space before it.
  UErrorCode status = U_ZERO_ERROR;
  const icu::UnicodeString wide = icu::UnicodeString::fromUTF8(text);
  icu::RegexMatcher runs(uR"('(?:[stmd]|re|ve|ll)| ?(?:\p{L}+|\p{N}+|[^\s\p{L}\p{N}]+)|\s+(?!\S)|\s+)", wide,
                         0, status);
  JEBENA_CHECK(U_SUCCESS(status));
  std::vector<int> tokens;
  for (std::string word; runs.find(status); word.clear())
    AddWord(runs.group(status).toUTF8String(word), tokens);
  return tokens;
}

}  // namespace jebena
