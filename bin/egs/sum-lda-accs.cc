#include "base/program.h"
#include "gmm/lda.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Adds up LDA statistics.\n"
      "Usage: sum-lda-accs [options] <stats-out> <stats-in>...";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    const auto args = options.Parse(2, Options::kUnlimited);

    const LdaStats sum = SumLdaFiles(std::span(args).subspan(1));
    WriteObject(args[0], sum, binary);
    Log("Summed {} files, with {:.0f} frames.", args.size() - 1, sum.count());
  });
}
