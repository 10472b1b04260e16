#include "base/program.h"
#include "ivector/ubm.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Adds up the statistics of a diagonal GMM.\n"
      "Usage: gmm-global-sum-accs [options] <stats-out> <stats-in>...";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    const auto args = options.Parse(2, Options::kUnlimited);

    auto sum = ReadObject<MixtureStats>(args[1]);
    for (size_t i = 2; i < args.size(); ++i) {
      const auto stats = ReadObject<MixtureStats>(args[i]);
      InContext(args[i], [&] { AddMixtureStats(stats, sum); });
    }
    WriteObject(args[0], sum, binary);
  });
}
