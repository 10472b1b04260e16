#include "base/program.h"
#include "gmm/posteriors.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Turns posteriors of transition ids into posteriors of Gaussians.\n"
      "Usage: gmm-post-to-gpost [options] <model> <features-rspecifier> <post-rspecifier> <gpost-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    float threshold = 0;
    options.Add("rand-prune", &threshold, "Round smaller weights, at random, to this or to zero");
    options.AddIgnored("binary");
    const auto args = options.Parse(4);

    const auto model = ReadObject<GmmModel>(args[0]);
    TableWriter<GaussianPosterior> writer(args[3]);
    Likelihood likelihood;
    ForEachSoftAlignment(
        args[1], args[2], [&](const std::string& key, ConstMatrixView features, const Posterior& posterior) {
          writer.Write(
              key, GaussianPosteriorOf(model, features, posterior, RandomPruner(threshold, key), likelihood));
        });
    writer.Commit();
    likelihood.Report();
  });
}
