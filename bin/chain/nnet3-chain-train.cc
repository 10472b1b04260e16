#include "base/files.h"
#include "base/program.h"
#include "nnet/model.h"
#include "table/table.h"
#include "train/chain_trainer.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Trains a network with LF-MMI on minibatches from nnet3-chain-merge-egs.\n"
      "Usage: nnet3-chain-train [options] <raw-nnet-in> <denominator-fst-in> <egs-rspecifier> <raw-nnet-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write the binary form");
    DeviceOptions device_options;
    ChainTrainerOptions training;
    device_options.Register(options);
    training.Register(options);
    const auto args = options.Parse(4);

    const auto device = OpenDevice(device_options);
    // Opened first: an output that cannot be written should fail now, and the examples can get under way.
    Output output(args[3]);
    SequentialReader<ChainExample> minibatches(args[2]);
    ChainTrainer trainer(*device, ReadNetwork(args[0]), ReadFst(args[1]), training);
    for (const auto& [key, minibatch] : minibatches) trainer.Train(key, minibatch);
    Writer out = BeginWriting(&output.buffer(), Framing::kMarked, binary);
    trainer.Finish().Write(out);
    output.Commit();
    Log("Wrote raw model to {}", args[3]);
  });
}
