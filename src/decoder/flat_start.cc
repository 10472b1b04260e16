#include "decoder/flat_start.h"

#include <algorithm>
#include <numeric>

#include "decoder/aligner.h"
#include "hmm/transition_model.h"

#include "base/function_ref.h"

namespace jebena {
namespace {

// Calls `use` with the first frame and the end of each run of true values.
void ForEachRun(const std::vector<bool>& values, FunctionRef<void(int, int)> use) {
  const int size = static_cast<int>(values.size());
  for (int begin = 0, end = 0; begin < size; begin = end) {
    while (end < size && values[end] == values[begin]) ++end;
    if (values[begin]) use(begin, end);
  }
}

// The pdfs of a phone's states, in their order.
std::vector<int> PdfsOf(const TransitionModel& model, int phone) {
  std::vector<int> pdfs;
  for (int state = 1; state <= model.num_states(); ++state) {
    if (model.TupleOf(state).phone == phone) pdfs.push_back(model.TupleOf(state).forward_pdf);
  }
  if (pdfs.empty()) Fail("the model has no phone {}", phone);
  return pdfs;
}

Fst WithoutPhone(Fst graph, const TransitionModel& model, int phone) {
  for (Fst::State& state : graph.states) {
    std::erase_if(state.arcs, [&](const Arc& arc) {
      if (arc.input == kEpsilon) return false;
      model.CheckId(arc.input);
      return model.Phone(arc.input) == phone;
    });
  }
  return graph;
}

// A frame loses a point for another pdf than the planned one, and three for speech in place of silence or
// the reverse. So a pause that the plan puts inside a word moves the word's boundary to itself.
class PlanScorer final : public FrameScorer {
 public:
  PlanScorer(std::vector<int> plan, int num_pdfs, const std::vector<int>& silence_pdfs)
      : plan_(std::move(plan)), is_silence_(num_pdfs), scores_(num_pdfs) {
    for (const int pdf : silence_pdfs) is_silence_[pdf] = true;
  }

  int num_frames() const override { return static_cast<int>(plan_.size()); }
  int num_pdfs() const override { return static_cast<int>(scores_.size()); }
  bool scores_all_pdfs() const override { return false; }
  const float* Score(int frame, std::span<const int> pdfs) override {
    const int planned = plan_[frame];
    for (const int pdf : pdfs)
      scores_[pdf] = pdf == planned ? 0 : is_silence_[pdf] == is_silence_[planned] ? -1 : -3;
    return scores_.data();
  }

 private:
  std::vector<int> plan_;
  std::vector<bool> is_silence_;
  std::vector<float> scores_;
};

}  // namespace

std::vector<bool> FindPauses(std::span<const float> levels, float range) {
  // In frames. A shorter dip inside the speech is a stop's closure or a weak consonant.
  constexpr int kSmoothing = 2, kShortestPause = 15, kShortestAtEnds = 5;
  constexpr float kLoud = 0.97F, kFloor = 0.05F, kAboveFloor = 0.3F;
  const int size = static_cast<int>(levels.size());
  if (size == 0) return {};
  std::vector<float> smooth(size);
  for (int t = 0; t < size; ++t) {
    const int begin = std::max(t - kSmoothing, 0), end = std::min(t + kSmoothing + 1, size);
    smooth[t] = std::accumulate(levels.begin() + begin, levels.begin() + end, 0.F) / (end - begin);
  }
  std::vector<float> sorted = smooth;
  std::ranges::sort(sorted);
  const float loud = sorted[static_cast<int>(kLoud * (size - 1))];
  const float floor = sorted[static_cast<int>(kFloor * (size - 1))];
  const float threshold = std::max(loud - range, std::lerp(floor, loud, kAboveFloor));

  std::vector<bool> quiet(size), pauses(size);
  for (int t = 0; t < size; ++t) quiet[t] = smooth[t] < threshold;
  ForEachRun(quiet, [&](int begin, int end) {
    if (end - begin >= (begin == 0 || end == size ? kShortestAtEnds : kShortestPause))
      std::fill(pauses.begin() + begin, pauses.begin() + end, true);
  });
  return pauses;
}

std::optional<std::vector<int>> AlignAroundPauses(const Fst& graph, const TransitionModel& model,
                                                  int silence_phone, const std::vector<bool>& pauses,
                                                  Random random) {
  const int frames = static_cast<int>(pauses.size());
  const auto spoken = static_cast<int>(std::ranges::count(pauses, false));
  const auto speech = AlignEqually(WithoutPhone(graph, model, silence_phone), spoken, random);
  // The transcript is empty, or needs more frames than are loud.
  if (!speech) return AlignEqually(graph, frames, random);

  const std::vector<int> silence = PdfsOf(model, silence_phone);
  std::vector<int> plan(frames);
  for (int t = 0, next = 0; t < frames; ++t) {
    if (!pauses[t]) plan[t] = model.Pdf((*speech)[next++]);
  }
  ForEachRun(pauses, [&](int begin, int end) {
    for (int t = begin; t < end; ++t) plan[t] = silence[(t - begin) * silence.size() / (end - begin)];
  });
  PlanScorer scorer(std::move(plan), model.num_pdfs(), silence);
  auto alignment = Align(SearchGraph(graph, model), scorer, {.beam = 200, .retry_beam = 3.F * frames + 201});
  if (!alignment) return std::nullopt;
  return std::move(alignment->transitions);
}

}  // namespace jebena
