#include "base/program.h"
#include "graph/compile.h"
#include "graph/context.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Replaces the phones on the input side with phones in context, and lists what the new labels mean.\n"
      "Usage: fstcomposecontext [options] <ilabels-out> [<LG.fst> [<CLG.fst>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    int width = 3, centre = 1;
    std::string disambig_in, disambig_out;
    options.Add("binary", &binary, "Write the labels in binary form");
    options.Add("context-size", &width, "The number of phones in a window");
    options.Add("central-position", &centre, "The place of the phone itself in its window");
    options.Add("read-disambig-syms", &disambig_in, "The inputs that are no phones: phones/disambig.int");
    options.Add("write-disambig-syms", &disambig_out, "List the new inputs that are no windows here");
    options.AddFixed("nonterm-phones-offset", "-1");
    const auto args = options.Parse(1, 3);
    if (!disambig_out.empty() && disambig_in.empty())
      Fail("--write-disambig-syms needs --read-disambig-syms");

    const std::vector<int> disambig = ReadLabelList(disambig_in);
    FilterFst(args[1], args[2], [&](Fst& fst) {
      ContextFst windows = ExpandContext(fst, width, centre, disambig);
      const ContextLabels labels = {std::move(windows.labels)};
      WriteObject(args[0], labels, binary);
      WriteLabelList(disambig_out, labels.Disambiguating());
      fst = std::move(windows.fst);
    });
  });
}
