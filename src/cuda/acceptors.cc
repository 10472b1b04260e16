// The sums over paths of CTC and ASG, for a whole batch at once.
#include <map>
#include <numbers>

#include "cuda/cuda_device.h"
#include "cuda/launch.h"
#include "cuda/path_scan.h"

namespace jebena::gpu {
namespace {

// The sums and their acceptors, end to end. An acceptor that several sums have is there once.
class JoinedSums {
 public:
  JoinedSums(std::span<const PathSum> sums, int labels) : labels_(labels) {
    std::map<const Acceptor*, PathTask> known;
    for (const PathSum& sum : sums) {
      JEBENA_CHECK(!sum.acceptor->states.empty() && !sum.rows.empty());
      const auto [entry, is_new] = known.try_emplace(sum.acceptor);
      if (is_new) entry->second = Append(*sum.acceptor);
      PathTask task = entry->second;
      task.first_row = static_cast<int>(rows.size());
      task.frames = static_cast<int>(sum.rows.size());
      task.first_value = std::exchange(values, values + int64_t{task.frames} * task.states);
      task.arcs = sum.count_arcs ? task.arcs : 0;
      task.first_count = std::exchange(counts, counts + task.arcs);
      task.scale = sum.scale;
      rows.insert(rows.end(), sum.rows.begin(), sum.rows.end());
      sum_of_frame.resize(rows.size(), static_cast<int>(tasks.size()));
      tasks.push_back(task);
    }
  }

  HostLists<AcceptorArc> ArcsBy(int AcceptorArc::*end) const {
    return {static_cast<int>(states.size()), arcs.size(),
            [&](size_t i) { return first_state_of_arc_[i] + arcs[i].*end; },
            [&](size_t i) { return arcs[i]; }};
  }
  HostLists<int> StatesByLabel() const {
    return {lists_, states.size(), [&](size_t i) { return label_lists_[i]; },
            [&](size_t i) { return numbers_[i]; }};
  }
  int Most(int PathTask::*field) const { return std::ranges::max(tasks, {}, field).*field; }

  std::vector<PathTask> tasks;
  std::vector<AcceptorState> states;
  std::vector<AcceptorArc> arcs;
  std::vector<int> rows, sum_of_frame;
  int64_t values = 0;
  int counts = 0;

 private:
  PathTask Append(const Acceptor& acceptor) {
    PathTask task{};
    task.first_state = static_cast<int>(states.size());
    task.states = static_cast<int>(acceptor.states.size());
    task.first_arc = static_cast<int>(arcs.size());
    task.arcs = static_cast<int>(acceptor.arcs.size());
    task.first_label = std::exchange(lists_, lists_ + labels_);
    for (int number = 0; const Acceptor::State& state : acceptor.states) {
      JEBENA_CHECK(state.label >= 0 && state.label < labels_);
      states.push_back({state.label, WideExp(state.start), WideExp(state.final)});
      label_lists_.push_back(task.first_label + state.label);
      numbers_.push_back(number++);
    }
    for (const Acceptor::Arc& arc : acceptor.arcs)
      arcs.push_back({arc.from, arc.to, WideExp(arc.log_weight)});
    first_state_of_arc_.resize(arcs.size(), task.first_state);
    return task;
  }

  int labels_, lists_ = 0;
  std::vector<int> first_state_of_arc_;
  std::vector<int> label_lists_, numbers_;  // By state.
};

void SweepFrames(Queue& queue, const JoinedSums& host, const PathTables& tables) {
  constexpr int kThreads = kMostThreads<SweepAcceptors>;
  const ListBuffers incoming(queue, host.ArcsBy(&AcceptorArc::to)),
      outgoing(queue, host.ArcsBy(&AcceptorArc::from));
  const int sums = static_cast<int>(host.tasks.size()), states = host.Most(&PathTask::states);
  // A shuffle takes as long as a few terms.
  const Team team =
      TeamFor(states, static_cast<int>(host.arcs.size() / host.states.size()) / 2, kThreads / 2);
  const MatrixBuffer<Wide> passed(queue, 2 * sums * tables.directions(), states);
  queue.Launch(dim3(sums, tables.directions()),
               std::min(Pieces(states * team.lanes, kWarp) * kWarp, kThreads),
               SweepAcceptors{tables, *incoming, *outgoing, team, *passed});
}

}  // namespace

void CudaDevice::SumPaths(std::span<PathSum> sums, ConstMatrixView scores, MatrixView gradient) {
  if (sums.empty()) return;
  const bool backward = !gradient.empty();
  const JoinedSums host(sums, scores.cols());
  const auto tasks = queue_.Send(host.tasks);
  const auto states = queue_.Send(host.states);
  const auto rows = queue_.Send(host.rows);
  const Buffer<Wide> alpha(queue_, host.values), beta(queue_, backward ? host.values : 0),
      totals(queue_, sums.size(), Purpose::kResult);
  const PathTables tables{*tasks, *states, *rows, OnDevice(scores), *alpha, *beta, *totals};

  if (const PathScan scan(host.tasks, host.arcs); scan.BeatsSweep()) {
    scan.Run(queue_, tables, host.ArcsBy(&AcceptorArc::from));
  } else {
    SweepFrames(queue_, host, tables);
  }
  const auto count = static_cast<int>(sums.size());
  ForSums(queue_, 1, count, host.Most(&PathTask::states), TotalPaths{tables});
  queue_.Fetch(*totals, [sums](std::span<const Wide> values) {
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i].log_sum = std::log(double{values[i].mantissa}) + values[i].exponent * std::numbers::ln2;
  });
  for (PathSum& sum : sums) sum.arc_counts.assign(sum.count_arcs ? sum.acceptor->arcs.size() : 0, 0);
  if (!backward) return;

  const auto sum_of_frame = queue_.Send(host.sum_of_frame);
  const ListBuffers by_label(queue_, host.StatesByLabel());
  ForElements(queue_, static_cast<int>(host.rows.size()), scores.cols(),
              AddLabelPosteriors{tables, *sum_of_frame, *by_label, OnDevice(gradient)});
  if (host.counts == 0) return;

  const auto arcs = queue_.Send(host.arcs);
  const Buffer<float> counts(queue_, host.counts, Purpose::kResult);
  ForSums(queue_, count, host.Most(&PathTask::arcs), host.Most(&PathTask::frames),
          CountArcs{tables, *arcs, *counts});
  queue_.Fetch(*counts, [sums](std::span<const float> values) {
    for (PathSum& sum : sums) {
      std::copy_n(values.begin(), sum.arc_counts.size(), sum.arc_counts.begin());
      values = values.subspan(sum.arc_counts.size());
    }
  });
}

}  // namespace jebena::gpu
