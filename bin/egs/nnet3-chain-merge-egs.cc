#include "base/program.h"
#include "chain/merge.h"
#include "chain/sampling.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Merges chain examples of the same shape into minibatches.\n"
      "Usage: nnet3-chain-merge-egs [options] <egs-rspecifier> <egs-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    MergeOptions merging;
    merging.Register(options);
    const auto args = options.Parse(2);

    ExampleWriter writer(args[1]);
    ExampleMerger merger(merging, [&](const std::string& key, ChainExample&& eg) { writer.Write(key, eg); });
    for (Entry<ChainExample>& entry : ExampleReader(args[0])) {
      InContext(entry.key, [&] { merger.Add(std::move(entry.value)); });
    }
    merger.Finish();
    if (merger.num_examples() == 0) Fail("{} has no examples", args[0]);
    if (merger.num_minibatches() == 0) {
      Fail("the {} examples fill no minibatch of size {}: allow smaller ones, or give --keep-remainder",
           merger.num_examples(), merging.minibatch_size);
    }
    writer.Commit();
    Log("Processed {} egs into {} minibatches, discarding {} ({:.3g}%).", merger.num_examples(),
        merger.num_minibatches(), merger.num_discarded(),
        100.0 * merger.num_discarded() / merger.num_examples());
  });
}
