#include "base/program.h"
#include "chain/sampling.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Chooses some chain examples at random.\n"
      "Usage: nnet3-chain-subset-egs [options] <egs-rspecifier> <egs-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    int wanted = 1000, seed = 0;
    bool randomize_order = true;
    options.Add("n", &wanted, "How many to choose; all, if there are fewer");
    options.Add("randomize-order", &randomize_order, "Write them in random order, not in that of the input");
    options.Add("srand", &seed, "Seed of the choice");
    const auto args = options.Parse(2);
    if (wanted < 0) Fail("--n must not be negative");

    ExampleReader reader(args[0]);
    ExampleWriter writer(args[1]);
    // Kaldi's get_egs.sh asks for none of the held-out examples.
    const int64_t count = wanted == 0 ? 0 : WriteSubset(reader, wanted, seed, !randomize_order, writer);
    if (count == 0 && wanted > 0) Fail("{} has no examples", args[0]);
    writer.Commit();
    Log("Chose {} examples.", count);
  });
}
