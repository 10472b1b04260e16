#include "base/files.h"
#include "base/program.h"
#include "hmm/context_dependency.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the sizes of a tree.\n"
      "Usage: tree-info [options] <tree>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto tree = ReadObject<ContextDependency>(options.Parse(1)[0]);
    WriteFile("-", fmt::format("num-pdfs {}\ncontext-width {}\ncentral-position {}\n", tree.num_pdfs(),
                               tree.context_width(), tree.central_position()));
  });
}
