#include "letter_search/text_errors.h"

#include <unordered_map>

#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"
#include "letters/alphabet.h"

namespace jebena {

void TextErrors::Add(const std::vector<std::string>& reference, const std::vector<std::string>& hypothesis) {
  words.Add(reference, hypothesis);
  std::unordered_map<std::string_view, int> numbers;
  const auto numbered = [&](std::string_view text) {
    std::vector<int> symbols;
    symbols.reserve(text.size());
    for (size_t size = 0; !text.empty(); text.remove_prefix(size)) {
      size = FirstCharacterSize(text);
      symbols.push_back(numbers.try_emplace(text.substr(0, size), numbers.size()).first->second);
    }
    return symbols;
  };
  const std::string said = Join(reference, " "), heard = Join(hypothesis, " ");
  characters.Add(numbered(said), numbered(heard));
}

std::string TextErrors::CharacterLine() const { return characters.Headline().replace(0, 4, "%CER"); }

TextErrors CompareTexts(const Transcripts& references, const Transcripts& hypotheses) {
  const auto folded = [](std::vector<std::string> words) {
    for (std::string& word : words) word = FoldCase(std::move(word));
    return words;
  };
  const auto has_case = [](const std::string& word) { return FoldCase(word) != word; };
  const std::vector<std::string> nothing;
  TextErrors errors;
  int64_t of_case = 0;
  for (const auto& [key, reference] : references) {
    const std::vector<std::string>* found = FindTranscript(hypotheses, key);
    const std::vector<std::string>& hypothesis = found != nullptr ? *found : nothing;
    errors.words.absent += found == nullptr;
    const int64_t before = errors.words.total();
    errors.Add(reference, hypothesis);
    if (std::ranges::none_of(reference, has_case) && std::ranges::none_of(hypothesis, has_case)) continue;
    WordErrors in_any_case;
    in_any_case.Add(folded(reference), folded(hypothesis));
    of_case += errors.words.total() - before - in_any_case.total();
  }
  const WordErrors& words = errors.words;
  if (words.absent == words.sentences) Fail("no utterance has both a reference and a hypothesis");
  if (words.absent > 0)
    Warn("{} of {} utterances have no hypothesis, and count as deleted", words.absent, words.sentences);
  if (4 * of_case > words.words)
    Warn("{} of the {} word errors are only of case; convert the references", of_case, words.total());
  return errors;
}

}  // namespace jebena
