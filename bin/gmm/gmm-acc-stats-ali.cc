#include "base/program.h"
#include "gmm/aligned_stats.h"
#include "hmm/aligned_frames.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gathers the statistics for gmm-est from aligned features.\n"
      "Usage: gmm-acc-stats-ali [options] <model> <features-rspecifier> <alignments-rspecifier> <stats-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    const auto args = options.Parse(4);

    const auto model = ReadObject<GmmModel>(args[0]);
    GmmStats stats = GmmStats::For(model);
    AlignedStats aligned(model, stats);
    ForEachAlignedUtterance(args[1], args[2], [&](ConstMatrixView features, std::span<const int> alignment) {
      aligned.Add(features, alignment);
      return true;
    });
    aligned.Flush();
    WriteObject(args[3], stats, binary);
    Log("Overall avg like per frame (Gaussian only) = {:.6g} over {} frames.",
        stats.log_likelihood / stats.frames, stats.frames);
  });
}
