#include "base/program.h"
#include "gmm/gmm_stats.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Adds up GMM statistics.\n"
      "Usage: gmm-sum-accs [options] <stats-out> <stats-in>...";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    const auto args = options.Parse(2, Options::kUnlimited);

    auto sum = ReadObject<GmmStats>(args[1]);
    for (size_t i = 2; i < args.size(); ++i) {
      const auto stats = ReadObject<GmmStats>(args[i]);
      InContext(args[i], [&] { sum.Add(stats); });
    }
    WriteObject(args[0], sum, binary);
    Log("Summed {} stats, total count {}, avg like/frame {:.6g}", args.size() - 1, sum.frames,
        sum.log_likelihood / sum.frames);
  });
}
