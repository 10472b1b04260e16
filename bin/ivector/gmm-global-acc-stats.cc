#include "base/program.h"
#include "ivector/ubm.h"
#include "ivector/utterances.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gathers the statistics for gmm-global-est.\n"
      "Usage: gmm-global-acc-stats [options] <gmm> <feats-rspecifier> <stats-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    std::string among_table, weight_table;
    options.Add("gselect", &among_table, "A table of the Gaussians to use for each frame");
    options.Add("weights", &weight_table, "A table of a weight for each frame");
    options.AddIgnored("update-flags", "All statistics are gathered; gmm-global-est chooses what to update");
    const auto args = options.Parse(3);

    const UbmScorer ubm(ReadObject<DiagGmm>(args[0]));
    std::optional<RandomAccessReader<GaussianSelection>> among;
    if (!among_table.empty()) among.emplace(among_table);
    FrameWeights weights(weight_table, 0);
    MixtureStats stats(ubm.size(), ubm.dim());
    double total = 0;
    ForEachUtterance(args[1], [&](const std::string& key, const Matrix& features) {
      if (!weights.Load(key, features.rows())) return false;
      total += ubm.Accumulate(features, among ? &among->At(key) : nullptr, weights.values(), stats);
      return true;
    });
    WriteObject(args[2], stats, binary);
    Log("Overall likelihood per frame = {:.6g} over {:.6g} (weighted) frames.", total / stats.TotalCount(),
        stats.TotalCount());
  });
}
