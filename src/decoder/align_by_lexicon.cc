#include "decoder/align_by_lexicon.h"

#include "base/lines.h"
#include "base/text.h"
#include "hmm/phone_end.h"

namespace jebena {

LexiconAligner::LexiconAligner(const TransitionModel& model, const std::string& lexicon_file,
                               const WordAlignerOptions& options)
    : model_(model), options_(options) {
  ForEachLine(lexicon_file, [&](const std::string& line) {
    std::vector<int> numbers;
    for (const std::string& word : SplitWords(line)) numbers.push_back(Parse<int>(word));
    if (numbers.size() < 2 || (numbers.size() == 2 && numbers[0] == kEpsilon))
      Fail("expected a word's number twice, and those of its phones");
    lexicon_.insert({numbers[0], {numbers[1], {numbers.begin() + 2, numbers.end()}}});
  });
}

// Waits for a word, and until each of its pronunciations, and each pause, is known to fit or not.
std::optional<Cuts> LexiconAligner::CutsOf(const Unplaced& rest, bool is_forced) const {
  if (rest.words.empty() && !rest.at_end) return std::nullopt;
  Cuts cuts;
  for (const bool takes_word : {false, true}) {
    if (takes_word && rest.words.empty()) break;
    for (auto [entry, end] = lexicon_.equal_range(takes_word ? rest.words[0] : kEpsilon); entry != end;
         ++entry) {
      size_t frames = 0;
      bool fits = true;
      for (const int phone : entry->second.phones) {
        const std::span<const int> ids = rest.transitions.subspan(frames);
        const size_t length = FirstPhoneLength(model_, ids, options_.reorder, rest.at_end);
        fits = ids.empty() || model_.Phone(ids[0]) == phone;
        if (fits && length == 0 && !rest.at_end) return std::nullopt;
        frames += length;
        if (!(fits = fits && length > 0)) break;
      }
      if (fits) cuts.push_back({entry->second.label, frames, takes_word});
    }
  }
  if (cuts.empty() && is_forced && !rest.at_end) return std::nullopt;
  if (cuts.empty() && is_forced)
    cuts.push_back({rest.words.empty() ? options_.partial_word_label : rest.words[0], rest.transitions.size(),
                    !rest.words.empty()});
  return cuts;
}

WordAlignedLattice LexiconAligner::Align(const CompactLattice& lattice) const {
  const auto limit =
      options_.max_expand > 0 ? static_cast<int64_t>(1000 + options_.max_expand * lattice.num_states()) : 0;
  WordAlignedLattice result;
  for (const bool is_forced : {false, true}) {
    result = {RecutEveryWay(
                  lattice, [&](const Unplaced& rest) { return CutsOf(rest, is_forced); }, limit),
              !is_forced};
    if (result.lattice.start != kNoState) break;
  }
  return result;
}

}  // namespace jebena
