#include "base/program.h"
#include "graph/compile.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes the decoding graph, HCLG.\n"
      "Usage: make-hclg [options] <tree> <model> <L_disambig.fst> <disambig.int> <G.fst> <HCLG.fst>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    TransitionScales scales = {.transition_scale = 1, .self_loop_scale = 0.1F};
    scales.Register(options);
    const auto args = options.Parse(6);

    const auto tree = ReadObject<ContextDependency>(args[0]);
    const TransitionModel model = ReadTransitionModel(args[1]);
    if (model.topology().HasSelfLoopClasses() && scales.self_loop_scale != 1) {
      Warn("This is a chain model, which is trained for --self-loop-scale=1.0, not {}",
           scales.self_loop_scale);
    }
    const GraphCompiler compiler(tree, model, ReadFst(args[2]), ReadLabelList(args[3]), scales);
    const Fst graph = compiler.DecodingGraph(ReadFst(args[4]));
    WriteFst(args[5], graph, FstLayout::kConst);
    Log("HCLG has {} states", graph.num_states());
  });
}
