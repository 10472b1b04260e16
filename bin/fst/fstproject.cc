#include "base/program.h"
#include "wfst/algorithms.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies the labels of one side to the other, as OpenFst's program does. It takes the old option that "
      "Kaldi's scripts give.\n"
      "Usage: fstproject [options] [<fst-in> [<fst-out>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string side = "input";
    bool is_output = false;
    options.Add("project-type", &side, "input or output");
    options.Add("project-output", &is_output, "The same as --project-type=output");
    const auto args = options.Parse(0, 2);
    if (side != "input" && side != "output") Fail("--project-type takes input or output");
    FilterFst(args[0], args[1],
              [&](Fst& fst) { Project(fst, is_output || side == "output" ? Side::kOutput : Side::kInput); });
  });
}
