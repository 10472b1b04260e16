#include <algorithm>

#include "base/program.h"
#include "chain/normalizer.h"
#include "chain/sampling.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gives the supervision of chain examples the costs of the normalization FST. Do this once only.\n"
      "Usage: nnet3-chain-normalize-egs [options] <normalization-fst> <egs-rspecifier> <egs-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    float scale = 1;
    options.Add("normalization-fst-scale", &scale, "Scale of the normalization FST's costs");
    const auto args = options.Parse(3);
    const Normalizer normalizer(ReadFst(args[0]), scale);

    ExampleWriter writer(args[2]);
    int64_t done = 0, failed = 0;
    for (Entry<ChainExample>& entry : ExampleReader(args[1])) {
      const auto normalize = [&](ChainOutput& output) {
        return InContext(entry.key, [&] { return normalizer.Apply(output.supervision); });
      };
      if (std::ranges::all_of(entry.value.outputs, normalize)) {
        writer.Write(entry.key, entry.value);
        ++done;
      } else {
        Warn("Leaving out {}: the normalization FST has none of its pdf sequences", entry.key);
        ++failed;
      }
    }
    if (done == 0) Fail("no example of {} fits {}: are both from the same tree?", args[1], args[0]);
    writer.Commit();
    Log("Normalised {} examples; {} failed.", done, failed);
  });
}
