#include "lm/deepspeech_scorer.h"

#include <cmath>

#include "wfst/fst.h"

namespace jebena {
namespace {

constexpr const char* kPart = "vocabulary";

// OpenFst's const layout, with its two arrays aligned within the whole file. It is walked where it lies.
class PackedVocabulary {
 public:
  explicit PackedVocabulary(ByteCursor& in) {
    const auto next_text = [&] {
      const auto size = in.Next<uint32_t>(kPart);
      return std::string_view(in.Take(kPart, size), size);
    };
    if (in.Next<uint32_t>(kPart) != 0x7eb2fdd6 || next_text() != "const" || next_text() != "standard")
      Damaged();
    constexpr uint32_t kAligned = 4;
    in.Next<uint32_t>(kPart);  // The version.
    const auto flags = in.Next<uint32_t>(kPart);
    if (flags != 0 && flags != kAligned) Damaged();
    in.Next<uint64_t>(kPart);  // The properties.
    start_ = in.Next<uint64_t>(kPart);
    num_states_ = in.Next<uint64_t>(kPart);
    num_arcs_ = in.Next<uint64_t>(kPart);
    const int alignment = flags == kAligned ? 16 : 1;
    in.Align(kPart, alignment);
    states_ = in.Take(kPart, num_states_, sizeof(State));
    in.Align(kPart, alignment);
    arcs_ = in.Take(kPart, num_arcs_, sizeof(Arc));
  }

  std::vector<std::vector<int>> Spellings(int64_t most_labels) && {
    labels_left_ = most_labels;
    Visit(start_);
    return std::move(spellings_);
  }

 private:
  struct State {
    float final_cost;
    uint32_t first_arc, num_arcs, input_epsilons, output_epsilons;
  };
  static constexpr int kLongestWord = 1000;

  [[noreturn]] static void Damaged() { Fail("the scorer's vocabulary is damaged; copy or package it again"); }

  void Visit(uint64_t number) {
    if (number >= num_states_ || path_.size() > kLongestWord || --labels_left_ < 0) Damaged();
    const auto state = LoadBytes<State>(states_ + number * sizeof(State));
    if (uint64_t{state.first_arc} + state.num_arcs > num_arcs_) Damaged();
    if (state.final_cost != kInfiniteCost) {
      spellings_.push_back(path_);
      labels_left_ -= std::ssize(path_);
    }
    for (uint64_t i = 0; i < state.num_arcs; ++i) {
      const auto arc = LoadBytes<Arc>(arcs_ + (state.first_arc + i) * sizeof(Arc));
      if (arc.input <= kEpsilon) Damaged();
      path_.push_back(arc.input - 1);
      Visit(arc.next);
      path_.pop_back();
    }
  }

  uint64_t start_, num_states_, num_arcs_;
  const char *states_, *arcs_;
  int64_t labels_left_ = 0;
  std::vector<int> path_;
  std::vector<std::vector<int>> spellings_;
};

}  // namespace

ScorerPackage ReadScorerPackage(ByteCursor in, int num_words) {
  // The tag is stored as a little-endian number.
  if (!in.Peek().starts_with("EIRT")) Fail("it is damaged: {} unknown bytes follow its n-grams", in.left());
  const char* part = "scorer's settings";
  in.Take(part, 4);
  if (const auto version = in.Next<int32_t>(part); version != 6) {
    Fail("it is a scorer of version {}, and only 6 is supported; package it again with DeepSpeech 0.9",
         version);
  }
  if (in.Next<uint8_t>(part) != 0) {
    Fail(
        "it is a scorer for bytes output mode (--force_bytes_output_mode), which is not supported; use one "
        "that was packaged with an alphabet, or give the n-gram model itself");
  }
  ScorerPackage package;
  package.alpha = in.Next<double>(part);
  package.beta = in.Next<double>(part);
  if (!(std::abs(package.alpha) < 1e6 && std::abs(package.beta) < 1e6))
    Fail("it is damaged: its alpha is {} and its beta {}", package.alpha, package.beta);
  // A vocabulary may well have more words than the n-grams, but not by this much.
  package.spellings = PackedVocabulary(in).Spellings(int64_t{200} * num_words + 20'000'000);
  return package;
}

}  // namespace jebena
