#include "align/written_text.h"

#include "base/error.h"
#include "base/text.h"
#include "data/sentences.h"

namespace jebena {

WrittenText::WrittenText(const std::vector<Passage>& lines, const std::string& language) {
  std::string waiting;
  for (const Passage& line : lines) {
    const size_t first = written.size();
    for (const std::string& token : SplitWords(line.text)) {
      const std::vector<std::string> words = SplitWords(SpokenForm(token, language));
      if (words.empty() && written.size() > first) {
        written.back().text += " " + token;
      } else if (words.empty()) {
        waiting += token + " ";
      } else {
        std::ranges::copy(words, std::back_inserter(said));
        written_of.resize(said.size(), static_cast<int>(written.size()));
        written.push_back({.text = std::exchange(waiting, "") + token, .speaker = line.speaker});
      }
    }
    if (written.size() > first) written.back().ends_line = true;
  }
}

// A written word counts as heard if any of its said words was.
std::vector<RecognizedWord> WrittenText::Place(std::vector<RecognizedWord> found) const {
  JEBENA_CHECK(found.size() == said.size());
  std::vector<RecognizedWord> words = written;
  for (size_t i = 0; i < found.size(); ++i) {
    RecognizedWord &word = words[written_of[i]], &piece = found[i];
    const bool is_first = i == 0 || written_of[i - 1] != written_of[i];
    if (is_first || (word.mark == RecognizedWord::kNotHeard && piece.mark != word.mark)) {
      word.begin = piece.begin, word.mark = piece.mark;
      word.confidence = is_first ? piece.confidence : 0;
    }
    word.confidence = std::min(word.confidence, piece.confidence);
    if (piece.mark == RecognizedWord::kNotHeard && word.mark != piece.mark) continue;
    if (piece.mark == RecognizedWord::kUnknown) word.mark = piece.mark;
    word.end = piece.end;
    std::ranges::move(piece.parts, std::back_inserter(word.parts));
  }
  return words;
}

}  // namespace jebena
