#include "decoder/align_words.h"

#include "base/lines.h"
#include "base/text.h"
#include "hmm/phone_end.h"

namespace jebena {

void WordAlignerOptions::Register(Options& options) {
  options.Add("reorder", &reorder, "The lattices come from a graph with reordered self-loops");
  options.Add("silence-label", &silence_label, "The label of arcs between words");
  options.Add("partial-word-label", &partial_word_label, "The label of an unfinished word that has none yet");
  options.Add(
      "max-expand", &max_expand,
      "If positive, give up on a lattice whose states grow past 1000 plus this many times their number");
}

WordAligner::WordAligner(const TransitionModel& model, const std::string& boundary_file,
                         const WordAlignerOptions& options)
    : model_(model), options_(options), boundary_file_(boundary_file) {
  const std::map<std::string, Position> names = {{"nonword", Position::kNonword},
                                                 {"begin", Position::kBegin},
                                                 {"internal", Position::kInternal},
                                                 {"end", Position::kEnd},
                                                 {"singleton", Position::kSingleton}};
  ForEachLine(boundary_file, [&](const std::string& line) {
    const auto [number, name] = SplitFirstWord(line);
    const std::optional<int> phone = TryParse<int>(number);
    if (!phone || !names.contains(name))
      Fail("expected a phone's number and nonword, begin, internal, end or singleton, found {}",
           Excerpt(line));
    if (!positions_.emplace(*phone, names.at(name)).second)
      Fail("phone {} is listed twice; keep one", *phone);
  });
}

WordAligner::Position WordAligner::PositionOf(int transition) const {
  const auto found = positions_.find(model_.Phone(transition));
  if (found == positions_.end())
    Fail("{} lacks phone {}; give the file of the model's lang folder", boundary_file_,
         model_.Phone(transition));
  return found->second;
}

// Of a word or a silence; 0 if its end is not in sight.
size_t WordAligner::FirstWordLength(const Unplaced& rest) const {
  for (size_t length = 0;;) {
    const std::span<const int> ids = rest.transitions.subspan(length);
    const size_t frames = FirstPhoneLength(model_, ids, options_.reorder, rest.at_end);
    if (frames == 0) return 0;
    const Position position = PositionOf(ids[0]);
    if ((position == Position::kInternal || position == Position::kEnd) != (length > 0)) {
      Fail("phone {} cannot come {} a word: the model or {} does not match the lattice", model_.Phone(ids[0]),
           length > 0 ? "inside" : "at the start of", boundary_file_);
    }
    length += frames;
    if (position != Position::kBegin && position != Position::kInternal) return length;
  }
}

WordAlignedLattice WordAligner::Align(CompactLattice lattice) const {
  constexpr double kSpareStates = 1000, kMostStates = INT32_MAX;
  const double limit =
      std::min(kSpareStates + static_cast<double>(options_.max_expand) * lattice.num_states(), kMostStates);
  WordAlignedLattice result;
  const auto cut = [&](const Unplaced& rest) -> std::optional<Cut> {
    size_t frames = FirstWordLength(rest);
    const bool is_silence =
        !rest.transitions.empty() && PositionOf(rest.transitions[0]) == Position::kNonword;
    if (frames == 0 || (!is_silence && rest.words.empty())) {
      if (!rest.at_end) return std::nullopt;
      result.complete = false;
      frames = rest.transitions.size();
    }
    if (is_silence) return Cut{options_.silence_label, frames, false};
    return rest.words.empty() ? Cut{options_.partial_word_label, frames, false}
                              : Cut{rest.words[0], frames, true};
  };
  result.lattice = Recut(std::move(lattice), cut, options_.max_expand > 0 ? static_cast<int64_t>(limit) : 0);
  return result;
}

}  // namespace jebena
