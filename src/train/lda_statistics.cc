#include "train/lda_statistics.h"

#include "chain/network_runner.h"

namespace jebena {

void AccumulateLda(const ChainExample& example, Engine& engine, std::optional<LdaStats>& stats) {
  Device& device = engine.device();
  Computation& computation = LoadExample(example, Mode::kInference, {"output"}, engine);
  computation.Forward();
  Matrix vectors(computation.Output(0).rows(), computation.Output(0).cols());
  device.Download(computation.Output(0), vectors);

  const Supervision& supervision = example.outputs[0].supervision;
  const Trellis trellis = MakeTrellis(supervision);
  // Every frame reads the same row of zeros.
  const DeviceMatrix zeros(device, 1, supervision.label_dim);
  std::vector<float> posteriors(trellis.arcs.size());
  double total = 0;
  device.ForwardBackward(trellis, {zeros.view().data(), vectors.rows(), supervision.label_dim, 0}, posteriors,
                         &total);
  device.Synchronize();

  Posterior classes(vectors.rows());
  for (size_t i = 0; i < posteriors.size(); ++i) {
    classes[trellis.arcs[i].row].emplace_back(trellis.arcs[i].col, supervision.weight * posteriors[i]);
  }
  if (!stats) stats.emplace(supervision.label_dim, vectors.cols());
  stats->Accumulate(vectors, classes);
}

}  // namespace jebena
