#include "base/program.h"
#include "base/text.h"
#include "hmm/aligned_frames.h"
#include "hmm/tree_stats.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gathers the statistics that a tree is built from.\n"
      "Usage: acc-tree-stats [options] <model> <features-rspecifier> <alignments-rspecifier> "
      "<tree-stats-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    ContextOptions shape;
    std::string ci_phones;
    float variance_floor = 0.01;
    shape.Register(options);
    options.Add("ci-phones", &ci_phones, "Phones whose neighbours are not recorded, as in 1:2:3");
    options.Add("var-floor", &variance_floor, "The least variance when contexts are compared");
    options.AddFixed("phone-map", "");
    const auto args = options.Parse(4);
    shape.Check();
    if (!(variance_floor > 0)) Fail("--var-floor must be positive");

    const TransitionModel model = ReadTransitionModel(args[0]);
    const std::vector<int> independent = ParseIntList(ci_phones);
    TreeStats stats(variance_floor);
    ForEachAlignedUtterance(args[1], args[2], [&](ConstMatrixView features, std::span<const int> alignment) {
      return stats.AddUtterance(model, shape, independent, features, alignment);
    });
    WriteObject(args[3], stats, binary);
    Log("Number of separate stats (context-dependent states) is {}", stats.contexts().size());
  });
}
