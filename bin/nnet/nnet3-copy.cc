#include "base/program.h"
#include "model/edit.h"
#include "model/model.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies a raw network, or that of an acoustic model, and can edit it.\n"
      "Usage: nnet3-copy [options] <nnet-in> <raw-nnet-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write the binary form");
    EditOptions edits;
    edits.Register(options);
    const auto args = options.Parse(2);

    Network network = ReadNetwork(args[0]);
    edits.Apply(network);
    WriteObject(args[1], network, binary);
    Log("Copied raw neural net from {} to {}", args[0], args[1]);
  });
}
