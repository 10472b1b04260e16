#include "train/chain/lda_statistics.h"

#include "train/chain/examples.h"

namespace jebena {
namespace {

// The numerator's posteriors before any training. An unconstrained graph knows too little of the times for
// that, and brings an alignment.
Posterior FrameClasses(const Supervision& supervision, Device& device) {
  Posterior classes(supervision.num_frames());
  if (supervision.num_sequences == 1 && supervision.alignment_pdfs.size() == classes.size()) {
    for (size_t t = 0; t < classes.size(); ++t)
      classes[t] = {{supervision.alignment_pdfs[t], supervision.weight}};
    return classes;
  }
  const Trellis trellis = MakeTrellis(supervision);
  // Every frame reads the same row of zeros.
  const DeviceMatrix zeros(device, 1, supervision.label_dim);
  std::vector<float> posteriors(trellis.arcs.size());
  const DeviceMatrix on_device(device, 1, static_cast<int>(posteriors.size()));
  double total = 0;
  device.ForwardBackward(trellis, {zeros.view().data(), supervision.num_frames(), supervision.label_dim, 0},
                         on_device.view().Row(0), &total);
  device.Download(on_device.view(), {posteriors.data(), 1, on_device.view().cols()});
  device.Synchronize();
  for (size_t i = 0; i < posteriors.size(); ++i)
    classes[trellis.arcs[i].row].emplace_back(trellis.arcs[i].col, supervision.weight * posteriors[i]);
  return classes;
}

}  // namespace

void AccumulateLda(const ChainExample& example, Engine& engine, std::optional<LdaStats>& stats) {
  Device& device = engine.device();
  const Matrix vectors = RunExample(example, Mode::kInference, {"output"}, engine).Fetch(0);
  device.Synchronize();

  const Supervision& supervision = example.outputs[0].supervision;
  if (!stats) stats.emplace(supervision.label_dim, vectors.cols());
  stats->Accumulate(vectors, FrameClasses(supervision, device));
}

}  // namespace jebena
