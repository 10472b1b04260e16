#include "base/program.h"
#include "model/inference.h"
#include "model/model.h"
#include "table/table.h"
#include "train/chain/examples.h"
#include "train/chain/score_log.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Logs a network's LF-MMI objective on minibatches.\n"
      "Usage: nnet3-chain-compute-prob [options] <nnet-in> <denominator-fst-in> <egs-rspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    DeviceOptions device_options;
    ChainOptions chain;
    bool batchnorm_test_mode = true;
    device_options.Register(options);
    chain.Register(options);
    options.Add("batchnorm-test-mode", &batchnorm_test_mode,
                "Use the stored statistics, not each minibatch's");
    options.AddFixed("dropout-test-mode", "true");
    options.AddIgnored("compute-accuracy");
    IgnoreCompilerOptions(options);
    const auto args = options.Parse(3);

    const auto device = OpenDevice(device_options);
    Network network = ReadNetwork(args[0]);
    Engine engine(*device, network.Compile());
    Lfmmi criterion(*device, ReadFst(args[1]), network.DimOf(Node::kOutput, "output"), chain);
    const Mode mode = batchnorm_test_mode ? Mode::kInference : Mode::kBatchStatistics;
    Score total;
    for (const Entry<ChainExample>& entry : SequentialReader<ChainExample>(args[2])) {
      total += InContext("minibatch '" + entry.key + "'",
                         [&] { return ScoreExample(entry.value, mode, criterion, engine); });
      if (!total.is_finite()) Fail("the objective of minibatch '{}' is not finite", entry.key);
    }
    if (total.frames == 0) Fail("{} has no examples", args[2]);
    LogDiagnosticScore(total, criterion.has_xent());
  });
}
