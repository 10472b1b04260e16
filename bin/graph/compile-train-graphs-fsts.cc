#include "base/program.h"
#include "graph/compile.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a graph from transition ids to words for each grammar of a table.\n"
      "Usage: compile-train-graphs-fsts [options] <tree> <model> <lexicon-fst> <grammars-rspecifier> "
      "<graphs-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    TrainingGraphOptions settings;
    settings.Register(options);
    const auto args = options.Parse(5);

    const auto tree = ReadObject<ContextDependency>(args[0]);
    const TransitionModel model = ReadTransitionModel(args[1]);
    const GraphCompiler compiler(tree, model, ReadFst(args[2]), ReadLabelList(settings.disambig),
                                 settings.scales);
    WriteTrainingGraphs<Fst>(args[3], args[4],
                             [&](const auto& entry) { return compiler.TrainingGraph(entry.value); });
  });
}
