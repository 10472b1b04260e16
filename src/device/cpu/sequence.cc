// Sums over paths on the CPU.
#include <numeric>

#include "base/path_sums.h"
#include "device/cpu/cpu_device.h"

namespace jebena {

void CpuDevice::Denominator(const DenominatorGraph& graph, float leak, int sequences, ConstMatrixView scores,
                            float scale, MatrixView gradient, double* log_probability) {
  JEBENA_CHECK(scores.cols() == graph.num_pdfs && scores.rows() % sequences == 0);
  const int frames = scores.rows() / sequences, lanes = kernels_.lanes;
  const int groups = (sequences + lanes - 1) / lanes, workers = std::min(groups, pool_.size());
  const size_t floats = cpu::DenominatorWorkspaceFloats(graph, frames, lanes);
  if (floats > INT32_MAX) Fail("chunks of {} frames are too long for this denominator graph", frames);
  const MatrixView workspaces = scratch_.Reshape(*this, workers, static_cast<int>(floats));
  const std::span<double> results = HostScratch(sequences);
  // Lanes do not mix, so the share that each worker takes changes nothing.
  Run(workers, [&](int worker, int) {
    for (int first = worker * lanes; first < sequences; first += workers * lanes) {
      const int rows = scores.rows() - first;
      kernels_.denominator({.graph = &graph,
                            .leak = leak,
                            .sequences = std::min(lanes, sequences - first),
                            .frames = frames,
                            .row_step = sequences,
                            .scores = scores.Rows(first, rows),
                            .scale = scale,
                            .gradient = gradient.empty() ? gradient : gradient.Rows(first, rows),
                            .workspace = workspaces.RowData(worker),
                            .log_probabilities = &results[first]});
    }
  });
  *log_probability = std::accumulate(results.begin(), results.end(), 0.0);
}

void CpuDevice::ForwardBackward(const Trellis& trellis, ConstMatrixView scores, std::span<float> posteriors,
                                double* log_probability) {
  const size_t states = trellis.final_log_weights.size();
  JEBENA_CHECK(states > 0 && posteriors.size() == trellis.arcs.size());
  const std::span<double> both = HostScratch(2 * states), beta = both.last(states);
  std::ranges::copy(trellis.final_log_weights, beta.begin());
  const auto log_weight = [&](const Trellis::Arc& arc) {
    return double{arc.log_weight} + scores(arc.row, arc.col);
  };
  const AcyclicPathSums sums(std::span(trellis.arcs), log_weight, 0, both.first(states), beta);
  Run(2, [&](int direction, int) { direction == 0 ? sums.Forward() : sums.Backward(); });
  *log_probability = sums.LogTotal();
  for (size_t i = 0; i < posteriors.size(); ++i)
    posteriors[i] = static_cast<float>(sums.LogPosterior(trellis.arcs[i]));
  Run(1, [&](int, int) { kernels_.exponentiate(posteriors); });
}

void CpuDevice::AddAtArcs(const Trellis& trellis, std::span<const float> weights, float scale, MatrixView y) {
  for (size_t i = 0; i < weights.size(); ++i)
    y(trellis.arcs[i].row, trellis.arcs[i].col) += scale * weights[i];
}

void CpuDevice::DotAtArcs(const Trellis& trellis, std::span<const float> weights, ConstMatrixView x,
                          double* sum) {
  *sum = 0;
  for (size_t i = 0; i < weights.size(); ++i)
    *sum += double{weights[i]} * x(trellis.arcs[i].row, trellis.arcs[i].col);
}

}  // namespace jebena
