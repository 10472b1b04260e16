#include "base/program.h"
#include "model/model.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a raw network from a config, or adds the config to an existing one.\n"
      "Usage: nnet3-init [options] [<existing-model-in>] <config-in> <raw-nnet-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write the binary form");
    int seed = 0;
    options.Add("srand", &seed, "The seed of the initial parameters");
    auto args = options.Parse(2, 3);
    if (args[2].empty()) args.insert(args.begin(), "");

    Network network = args[0].empty() ? Network() : ReadNetwork(args[0]);
    network.AddConfig(args[1], seed);
    WriteObject(args[2], network, binary);
    Log("Initialized a network of {} parameters in {}", network.NumParameters(), args[2]);
  });
}
