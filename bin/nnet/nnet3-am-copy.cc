#include "base/program.h"
#include "model/edit.h"
#include "model/model.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies an acoustic model, and can edit, replace or extract its network.\n"
      "Usage: nnet3-am-copy [options] <model-in> <model-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write the binary form");
    bool raw = false;
    std::string replacement;
    EditOptions edits;
    options.Add("raw", &raw, "Write the network alone");
    options.Add("set-raw-nnet", &replacement, "Replace the network with this one before any edits");
    edits.Register(options);
    const auto args = options.Parse(2);

    NnetModel model = ReadAcousticModel(args[0]);
    if (!replacement.empty()) model.network = ReadNetwork(replacement);
    edits.Apply(model.network);
    if (raw) model.transitions.reset();
    WriteObject(args[1], model, binary);
    Log("Copied neural net from {} to {}", args[0], args[1]);
  });
}
