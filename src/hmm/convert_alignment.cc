#include "hmm/convert_alignment.h"

#include <algorithm>

#include "base/error.h"
#include "base/options.h"
#include "hmm/alignment.h"
#include "matrix/matrix.h"

namespace jebena {
namespace {

// Gives each phone its least length, with frames from the nearest phones that can spare one.
bool Lengthen(std::vector<int>& lengths, const std::vector<int>& least) {
  const int count = static_cast<int>(lengths.size());
  for (bool moved = true; moved;) {
    moved = false;
    for (int i = 0; i < count; ++i) {
      if (lengths[i] >= least[i]) continue;
      int donor = -1, donor_distance = 0;
      for (const int step : {-1, 1}) {
        int j = i + step, distance = 0;
        for (; j >= 0 && j < count && lengths[j] <= least[j]; j += step) distance += lengths[j];
        if (j < 0 || j == count || (donor >= 0 && distance >= donor_distance)) continue;
        donor = j;
        donor_distance = distance;
      }
      if (donor < 0) return false;
      --lengths[donor];
      ++lengths[i];
      moved = true;
    }
  }
  return true;
}

// Appends a walk of exactly `length` transitions, in the plain order. False if the HMM has none.
bool AppendRandomPath(const TransitionModel& model, const Hmm& hmm, std::span<const int> states, int length,
                      Random& random, std::vector<int>& path) {
  BasicMatrix<char> can_end(length + 1, static_cast<int>(hmm.size()));  // By frames left and state.
  can_end(0, can_end.cols() - 1) = true;
  for (int left = 1; left <= length; ++left) {
    for (int s = 0; s < hmm.size(); ++s) {
      for (const auto& arc : hmm[s].transitions) can_end(left, s) |= can_end(left - 1, arc.next);
    }
  }
  if (!can_end(length, 0)) return false;
  for (int left = length, s = 0; left > 0;) {
    const int index = random.Below(hmm[s].transitions.size());
    const int next = hmm[s].transitions[index].next;
    if (!can_end(left - 1, next)) continue;
    path.push_back(model.Id(states[s], index));
    s = next;
    --left;
  }
  return true;
}

// Takes and returns the plain order. Frame t goes to frame (t + shift) / factor.
std::optional<std::vector<int>> ConvertWithShift(const TransitionModel& old_model,
                                                 const TransitionModel& new_model,
                                                 const ContextDependency& tree,
                                                 std::span<const int> alignment, const PhoneSegments& split,
                                                 int factor, int shift, Random random) {
  std::vector<int> lengths, least;
  for (const auto& [phone, begin, length] : split.segments) {
    lengths.push_back((begin + length + shift) / factor - (begin + shift) / factor);
    least.push_back(new_model.topology().MinLength(phone));
  }
  if (!Lengthen(lengths, least)) return std::nullopt;

  const std::vector<int> phones = split.Phones();
  std::vector<int> result;
  for (int i = 0; i < phones.size(); ++i) {
    const std::vector<int> states = new_model.StatesInContext(
        tree, ContextWindow(phones, i, tree.context_width(), tree.central_position()));
    const Hmm& hmm = new_model.topology().HmmOf(phones[i]);
    if (lengths[i] == split.segments[i].length && hmm == old_model.topology().HmmOf(phones[i])) {
      for (const int id : alignment.subspan(split.segments[i].begin, lengths[i])) {
        result.push_back(new_model.Id(states[old_model.HmmStateOf(id)], old_model.IndexOf(id)));
      }
    } else if (!AppendRandomPath(new_model, hmm, states, lengths[i], random, result)) {
      return std::nullopt;
    }
  }
  return result;
}

}  // namespace

void ConvertOptions::Register(Options& options) {
  options.Add("frame-subsampling-factor", &frame_subsampling_factor, "Keep one frame in this many");
  options.Add("reorder", &reorder, "Put self-loops after the arc that leaves their state");
  options.Add("repeat-frames", &repeat_frames,
              "Interleave the subsampled alignments of all shifts, which keeps the length");
  options.AddFixed("phone-map", "");
}

std::optional<std::vector<int>> ConvertAlignment(const TransitionModel& old_model,
                                                 const TransitionModel& new_model,
                                                 const ContextDependency& new_tree,
                                                 std::span<const int> alignment,
                                                 const ConvertOptions& options, Random random) {
  const int factor = options.frame_subsampling_factor;
  if (factor < 1 || factor > 1000) Fail("--frame-subsampling-factor must be between 1 and 1000");
  const PhoneSegments split = SplitIntoPhones(old_model, alignment);
  if (!split.complete) return std::nullopt;
  std::vector<int> plain(alignment.begin(), alignment.end());
  if (IsReordered(old_model, plain)) UndoReordering(old_model, plain);

  std::vector<int> interleaved(alignment.size());
  for (int phase = 0; phase < factor; ++phase) {
    auto converted = ConvertWithShift(old_model, new_model, new_tree, plain, split, factor,
                                      factor - 1 - phase, random.For(phase));
    if (!converted) return std::nullopt;
    if (options.reorder) Reorder(new_model, *converted);
    if (!options.repeat_frames) return converted;
    for (size_t t = 0; t < converted->size(); ++t) interleaved[t * factor + phase] = (*converted)[t];
  }
  return interleaved;
}

}  // namespace jebena
