#include "base/memory.h"
#include "base/program.h"
#include "graph/compile.h"
#include "wfst/algorithms.h"
#include "wfst/fst_io.h"
#include "wfst/growth.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes the decoding graph, HCLG.\n"
      "Usage: make-hclg [options] <tree> <model> <L_disambig.fst> <disambig.int> <G.fst> <HCLG.fst>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    TransitionScales scales = {.transition_scale = 1, .self_loop_scale = 0.1F};
    scales.Register(options);
    std::string max_memory, removed, used_grammar;
    options.Add("max-memory", &max_memory,
                "Stop with an error beyond this, such as 8G; by default, what is free");
    options.Add("remove-words", &removed, "A file with the numbers of words to leave out, such as oov.int");
    options.Add("write-grammar", &used_grammar, "A file for G without those words");
    const auto args = options.Parse(6);
    LimitGraphMemory(max_memory.empty() ? FreeMemory()
                                        : InContext("--max-memory", [&] { return ParseBytes(max_memory); }));

    const auto tree = ReadObject<ContextDependency>(args[0]);
    const TransitionModel model = ReadTransitionModel(args[1]);
    if (model.topology().HasSelfLoopClasses() && scales.self_loop_scale != 1) {
      Warn("This is a chain model, which is trained for --self-loop-scale=1.0, not {}",
           scales.self_loop_scale);
    }
    const GraphCompiler compiler(tree, model, ReadFst(args[2]), ReadLabelList(args[3]), scales);
    Fst grammar = ReadFst(args[4]);
    if (!removed.empty()) EraseLabels(grammar, Side::kOutput, ReadLabelList(removed), kInfiniteCost);
    const Fst graph = compiler.DecodingGraph(grammar);
    WriteFst(args[5], graph, FstLayout::kConst);
    if (!used_grammar.empty()) WriteFst(used_grammar, grammar);
    Log("HCLG has {} states", graph.num_states());
  });
}
