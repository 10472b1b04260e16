#include "base/program.h"
#include "model/model.h"
#include "table/table.h"
#include "train/chain/lda_statistics.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gathers LDA statistics of a network's output, which is usually just spliced features.\n"
      "Usage: nnet3-chain-acc-lda-stats [options] <raw-nnet-in> <egs-rspecifier> <lda-stats-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write the binary form");
    options.AddIgnored("rand-prune", "Kaldi samples the posteriors to save time; here all are used");
    const auto args = options.Parse(3);

    const auto device = OpenDevice({.use_gpu = "no", .num_threads = 1});
    Network network = ReadNetwork(args[0]);
    Engine engine(*device, network.Compile());
    std::optional<LdaStats> stats;
    for (const Entry<ChainExample>& entry : SequentialReader<ChainExample>(args[1])) {
      InContext(entry.key, [&] { AccumulateLda(entry.value, engine, stats); });
    }
    if (!stats) Fail("{} has no examples", args[1]);
    WriteObject(args[2], *stats, binary);
    Log("Accumulated stats, soft frame count = {:g}", stats->count());
  });
}
