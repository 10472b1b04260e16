#include "base/program.h"
#include "ivector/ubm.h"
#include "ivector/utterances.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Lists the best Gaussians of a diagonal GMM for each frame, the best first.\n"
      "Usage: gmm-gselect [options] <gmm> <feats-rspecifier> <gselect-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    int most = 50;
    std::string among_table, likelihood_table;
    options.Add("n", &most, "The Gaussians for a frame");
    options.Add("gselect", &among_table, "A table of an earlier selection, to choose from");
    options.Add("write-likes", &likelihood_table, "A table to receive each utterance's log-likelihood");
    const auto args = options.Parse(3);
    if (most < 1) Fail("--n must be positive");

    const UbmScorer ubm(ReadObject<DiagGmm>(args[0]));
    std::optional<RandomAccessReader<GaussianSelection>> among;
    if (!among_table.empty()) among.emplace(among_table);
    TableWriter<GaussianSelection> writer(args[2]);
    TableWriter<float> likelihoods(likelihood_table);
    double total = 0, frames = 0;
    ForEachUtterance(args[1], [&](const std::string& key, const Matrix& features) {
      GaussianSelection selection;
      const double likelihood = ubm.Select(features, most, among ? &among->At(key) : nullptr, selection);
      writer.Write(key, selection);
      likelihoods.Write(key, static_cast<float>(likelihood));
      total += likelihood;
      frames += features.rows();
      return true;
    });
    writer.Commit();
    likelihoods.Commit();
    Log("The average UBM log-likelihood is {:.6g} over {} frames.", total / frames, frames);
  });
}
