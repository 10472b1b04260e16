// Sums over paths on the CPU.
#include <numeric>

#include "compute/cpu/cpu_device.h"

namespace jebena {
namespace {

double LogAdd(double a, double b) {
  constexpr double kNegligible = -30;
  if (a < b) std::swap(a, b);
  return b == -INFINITY || b - a < kNegligible ? a : a + std::log1p(std::exp(b - a));
}

}  // namespace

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
  const std::span<double> both = HostScratch(2 * states), alpha = both.first(states),
                          beta = both.last(states);
  const auto weight = [&](const Trellis::Arc& arc) {
    return double{arc.log_weight} + scores(arc.row, arc.col);
  };
  Run(2, [&](int direction, int) {
    if (direction == 0) {
      std::ranges::fill(alpha, -INFINITY);
      alpha[0] = 0;
      for (const auto& arc : trellis.arcs)
        alpha[arc.to] = LogAdd(alpha[arc.from] + weight(arc), alpha[arc.to]);
    } else {
      std::ranges::copy(trellis.final_log_weights, beta.begin());
      for (auto arc = trellis.arcs.rbegin(); arc != trellis.arcs.rend(); ++arc) {
        beta[arc->from] = LogAdd(weight(*arc) + beta[arc->to], beta[arc->from]);
      }
    }
  });
  *log_probability = beta[0];
  for (size_t i = 0; i < posteriors.size(); ++i) {
    const Trellis::Arc& arc = trellis.arcs[i];
    posteriors[i] = std::exp(static_cast<float>(alpha[arc.from] + weight(arc) + beta[arc.to] - beta[0]));
  }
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
