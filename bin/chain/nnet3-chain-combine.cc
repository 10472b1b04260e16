#include "base/program.h"
#include "table/table.h"
#include "train/chain/combine.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes the best running average of networks, given newest first, with fresh batch-norm statistics.\n"
      "Usage: nnet3-chain-combine [options] <denominator-fst-in> <nnet-in>... <egs-rspecifier> "
      "<raw-nnet-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write the binary form");
    DeviceOptions device_options;
    CombineOptions combining;
    device_options.Register(options);
    combining.Register(options);
    const auto args = options.Parse(4, Options::kUnlimited);

    const auto device = OpenDevice(device_options);
    std::vector<ChainExample> examples;
    for (auto& [key, example] : SequentialReader<ChainExample>(args[args.size() - 2])) {
      examples.push_back(std::move(example));
    }
    const std::vector<std::string> models(args.begin() + 1, args.end() - 2);
    WriteObject(args.back(), CombineNetworks(*device, models, ReadFst(args[0]), examples, combining), binary);
    Log("Finished combining neural nets, wrote model to {}", args.back());
  });
}
