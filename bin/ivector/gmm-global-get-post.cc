#include "base/program.h"
#include "ivector/ubm.h"
#include "ivector/utterances.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes the posteriors of the best Gaussians of a diagonal GMM for each frame.\n"
      "Usage: gmm-global-get-post [options] <gmm> <feats-rspecifier> <post-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    int most = 50;
    float least = 0;
    options.Add("n", &most, "The most Gaussians for a frame");
    options.Add("min-post", &least, "Drop smaller posteriors; the rest are scaled to add up to 1");
    const auto args = options.Parse(3);
    if (most < 1 || least < 0 || least >= 1) Fail("--n must be positive, and --min-post from 0 to below 1");

    const UbmScorer ubm(ReadObject<DiagGmm>(args[0]));
    const auto least_at = [&](int) { return least; };
    TableWriter<Posterior> writer(args[2]);
    Posterior posteriors;
    double total = 0, frames = 0;
    ForEachUtterance(args[1], [&](const std::string& key, const Matrix& features) {
      total += ubm.Posteriors(features, most, least_at, posteriors);
      frames += features.rows();
      writer.Write(key, posteriors);
      return true;
    });
    writer.Commit();
    Log("The average UBM log-likelihood is {:.6g} over {} frames.", total / frames, frames);
  });
}
