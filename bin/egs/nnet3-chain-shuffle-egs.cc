#include "base/program.h"
#include "chain/sampling.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Puts chain examples in random order.\n"
      "Usage: nnet3-chain-shuffle-egs [options] <egs-rspecifier> <egs-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    int buffer_size = 0, seed = 0;
    options.Add("buffer-size", &buffer_size, "Hold this many examples at most; 0 holds and shuffles all");
    options.Add("srand", &seed, "Seed of the order");
    const auto args = options.Parse(2);
    if (buffer_size < 0) Fail("--buffer-size must not be negative");

    ExampleReader reader(args[0]);
    ExampleWriter writer(args[1]);
    const int64_t count = buffer_size == 0 ? ShuffleAll(reader, seed, writer)
                                           : ShuffleThroughBuffer(reader, buffer_size, seed, writer);
    if (count == 0) Fail("{} has no examples", args[0]);
    writer.Commit();
    Log("Shuffled {} examples.", count);
  });
}
