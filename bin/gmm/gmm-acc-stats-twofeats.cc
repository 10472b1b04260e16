#include "base/program.h"
#include "gmm/gmm_stats.h"
#include "gmm/posteriors.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gathers statistics for gmm-est of the second features, with the Gaussians' posteriors from the "
      "first.\n"
      "Usage: gmm-acc-stats-twofeats [options] <model> <features1-rspecifier> <features2-rspecifier> "
      "<post-rspecifier> <stats-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    const auto args = options.Parse(5);

    const auto model = ReadObject<GmmModel>(args[0]);
    RandomAccessReader<Matrix> others(args[2]);
    std::optional<GmmStats> stats;
    ForEachSoftAlignment(args[1], args[3],
                         [&](const std::string& key, ConstMatrixView features, const Posterior& posterior) {
                           const Matrix& other = others.At(key);
                           if (!stats)
                             stats = GmmStats::For(model, other.empty() ? model.dim() : other.cols());
                           stats->AddUtterance(model, features, posterior, other);
                         });
    WriteObject(args[4], *stats, binary);
    Likelihood{stats->log_likelihood, stats->frames}.Report();
  });
}
