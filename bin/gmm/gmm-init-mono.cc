#include "base/program.h"
#include "base/text.h"
#include "gmm/estimate.h"
#include "hmm/aligned_frames.h"
#include "hmm/questions.h"
#include "hmm/tree_roots.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a monophone model in which every pdf is the same Gaussian, and its tree.\n"
      "Usage: gmm-init-mono [options] <topology> <dim> <model-out> <tree-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    std::string features, shared_phones;
    options.Add("train-feats", &features, "An rspecifier of features that give the mean and the variance");
    options.Add("shared-phones", &shared_phones, "A file whose lines list phones that share their pdfs");
    options.AddFixed("perturb-factor", "0");
    const auto args = options.Parse(4);
    const int dim = Parse<int>(args[1]);
    if (dim < 1 || dim > 10000) Fail("the dimension must be between 1 and 10000, not {}", dim);

    GaussianStats stats;
    if (features.empty()) {
      // Two frames whose mean and variance are both 1, as in Kaldi.
      for (const float value : {0.0f, 2.0f}) stats.AddFrame(std::vector(dim, value));
    } else {
      for (const Entry<Matrix>& entry : SequentialReader<Matrix>(features)) {
        InContext(entry.key, [&] { CheckFeatures(entry.value, dim); });
        for (int t = 0; t < entry.value.rows(); ++t) stats.AddFrame(entry.value.Row(t));
      }
    }
    const auto topology = ReadObject<Topology>(args[0]);
    const auto tree = MonophoneTree(topology, shared_phones.empty() ? IntSets() : ReadIntSets(shared_phones));
    const std::vector by_pdf(tree.num_pdfs(), stats);
    WriteObject(args[2], InitialModel(tree, topology, by_pdf, GmmUpdateOptions().min_variance), binary);
    WriteObject(args[3], tree, binary);
  });
}
