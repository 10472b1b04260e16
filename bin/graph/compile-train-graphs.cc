#include "base/program.h"
#include "graph/compile.h"
#include "table/table.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a graph from transition ids to words for each transcript.\n"
      "Usage: compile-train-graphs [options] <tree> <model> <lexicon-fst> <transcripts-rspecifier> "
      "<graphs-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    // The aligners add the transition probabilities, which change as the model is trained.
    TransitionScales scales = {0, 0};
    std::string disambig;
    scales.Register(options);
    options.Add("read-disambig-syms", &disambig,
                "The lexicon's inputs that are no phones: phones/disambig.int");
    options.AddFixed("reorder", "true");
    options.AddIgnored("rm-eps");
    options.AddIgnored("batch-size");
    const auto args = options.Parse(5);

    const auto tree = ReadObject<ContextDependency>(args[0]);
    const TransitionModel model = ReadTransitionModel(args[1]);
    const GraphCompiler compiler(tree, model, ReadFst(args[2]), ReadLabelList(disambig), scales);
    TableWriter<Fst> writer(args[4]);
    int done = 0, failed = 0;
    for (const auto& entry : SequentialReader<std::vector<int>>(args[3])) {
      const Fst graph = InContext(entry.key, [&] { return compiler.TrainingGraph(entry.value); });
      if (graph.start == kNoState) {
        Warn("Utterance {} has a word that {} cannot pronounce", entry.key, args[2]);
        ++failed;
      } else {
        writer.Write(entry.key, graph);
        ++done;
      }
    }
    Log("compile-train-graphs: succeeded for {} graphs, failed for {}", done, failed);
    if (done == 0) Fail("no graph was made from {}", args[3]);
    writer.Commit();
  });
}
