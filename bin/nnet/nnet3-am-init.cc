#include "base/program.h"
#include "model/model.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Joins a raw network and a transition model into an acoustic model.\n"
      "Usage: nnet3-am-init [options] <tree-in> <topology-in> <raw-nnet-in> <model-out>\n"
      "   or: nnet3-am-init [options] <transition-model-in> <raw-nnet-in> <model-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write the binary form");
    const auto args = options.Parse(3, 4);
    const bool from_tree = !args[3].empty();

    NnetModel model;
    model.transitions =
        from_tree ? TransitionModel(ReadObject<ContextDependency>(args[0]), ReadObject<Topology>(args[1]))
                  : ReadTransitionModel(args[0]);
    model.network = ReadNetwork(args[from_tree ? 2 : 1]);
    WriteObject(args[from_tree ? 3 : 2], model, binary);
    Log("Initialized an acoustic model of {} pdfs", model.transitions->num_pdfs());
  });
}
