#include "base/program.h"
#include "gmm/mllt.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gathers the statistics for est-mllt.\n"
      "Usage: gmm-acc-mllt [options] <model> <features-rspecifier> <post-rspecifier> <stats-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    float threshold = 0.25;
    options.Add("rand-prune", &threshold, "Round smaller weights, at random, to this or to zero");
    const auto args = options.Parse(4);

    const auto model = ReadObject<GmmModel>(args[0]);
    MlltStats stats(model.dim());
    Likelihood likelihood;
    ForEachSoftAlignment(
        args[1], args[2], [&](const std::string& key, ConstMatrixView features, const Posterior& posterior) {
          likelihood.Add(stats.AddUtterance(model, features, posterior, RandomPruner(threshold, key)));
        });
    WriteObject(args[3], stats, binary);
    likelihood.Report();
  });
}
