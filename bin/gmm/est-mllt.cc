#include "base/program.h"
#include "gmm/mllt.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Estimates the square transform of features and means that suits diagonal covariances best.\n"
      "Usage: est-mllt [options] <matrix-out> <stats-in>...";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    const auto args = options.Parse(2, Options::kUnlimited);

    auto sum = ReadObject<MlltStats>(args[1]);
    for (size_t i = 2; i < args.size(); ++i) {
      const auto stats = ReadObject<MlltStats>(args[i]);
      InContext(args[i], [&] { sum.Add(stats); });
    }
    const RowOptimum best = sum.Estimate();
    WriteObject(args[0], Matrix(best.transform), binary);
    Log("Overall objective function improvement for MLLT is {:.6g} over {:.7g} frames, logdet is {:.6g}",
        best.gain / sum.count(), sum.count(), best.log_determinant);
  });
}
