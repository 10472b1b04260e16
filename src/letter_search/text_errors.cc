#include "letter_search/text_errors.h"

#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"
#include "letters/alphabet.h"

namespace jebena {

void TextErrors::Add(const std::vector<std::string>& reference, const std::vector<std::string>& hypothesis) {
  words.Add(reference, hypothesis);
  characters.Add(Characters(Join(reference, " ")), Characters(Join(hypothesis, " ")));
}

std::string TextErrors::CharacterLine() const { return characters.Headline().replace(0, 4, "%CER"); }

TextErrors CompareTexts(const Transcripts& references, const Transcripts& hypotheses) {
  const auto folded = [](const std::vector<std::string>& words) {
    return SplitWords(FoldCase(Join(words, " ")));
  };
  const std::vector<std::string> nothing;
  TextErrors errors;
  WordErrors in_any_case;
  for (const auto& [key, reference] : references) {
    const std::vector<std::string>* found = FindTranscript(hypotheses, key);
    const std::vector<std::string>& hypothesis = found != nullptr ? *found : nothing;
    errors.words.absent += found == nullptr;
    errors.Add(reference, hypothesis);
    in_any_case.Add(folded(reference), folded(hypothesis));
  }
  const WordErrors& words = errors.words;
  if (words.absent == words.sentences) Fail("no utterance has both a reference and a hypothesis");
  if (words.absent > 0)
    Warn("{} of {} utterances have no hypothesis, and count as deleted", words.absent, words.sentences);
  if (const int64_t of_case = words.total() - in_any_case.total(); 4 * of_case > words.words)
    Warn("{} of the {} word errors are only of case; convert the references", of_case, words.total());
  return errors;
}

}  // namespace jebena
