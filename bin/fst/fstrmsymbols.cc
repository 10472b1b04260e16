#include "base/program.h"
#include "graph/compile.h"
#include "wfst/algorithms.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Replaces the listed labels with epsilon, or removes their arcs, or makes those dearer.\n"
      "Usage: fstrmsymbols [options] <labels> [<in.fst> [<out.fst>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool on_output = false, remove_arcs = false;
    float cost = 0;
    options.Add("apply-to-output", &on_output, "Look at the outputs instead of the inputs");
    options.Add("remove-from-output", &on_output, "The older name of --apply-to-output");
    options.Add("remove-arcs", &remove_arcs, "Remove the arcs");
    options.Add("penalty", &cost, "If given, keep the labels and add this to the cost of their arcs");
    const auto args = options.Parse(1, 3);
    if (remove_arcs && options.WasGiven("penalty")) Fail("give --remove-arcs or --penalty, not both");

    std::optional<float> penalty;
    if (options.WasGiven("penalty")) penalty = cost;
    if (remove_arcs) penalty = kInfiniteCost;
    const std::vector<int> labels = ReadLabelList(args[0]);
    FilterFst(args[1], args[2],
              [&](Fst& fst) { EraseLabels(fst, on_output ? Side::kOutput : Side::kInput, labels, penalty); });
  });
}
