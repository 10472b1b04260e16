#include <optional>

#include "base/program.h"
#include "gmm/lda.h"
#include "gmm/posteriors.h"
#include "hmm/aligned_frames.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gathers the statistics for est-lda, with pdfs as classes.\n"
      "Usage: acc-lda [options] <model> <features-rspecifier> <post-rspecifier> <stats-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    float threshold = 0;
    options.Add("rand-prune", &threshold, "Round smaller weights, at random, to this or to zero");
    const auto args = options.Parse(4);

    const TransitionModel model = ReadTransitionModel(args[0]);
    std::optional<LdaStats> stats;
    ForEachSoftAlignment(
        args[1], args[2], [&](const std::string& key, ConstMatrixView features, const Posterior& posterior) {
          if (features.empty()) return;
          if (!stats) stats.emplace(model.num_pdfs(), features.cols(), LdaStats::kExact);
          CheckFeatures(features, stats->dim());
          stats->Accumulate(features, PdfPosterior(model, posterior, RandomPruner(threshold, key)));
        });
    if (!stats) Fail("{} has no frames", args[1]);
    WriteObject(args[3], *stats, binary);
  });
}
