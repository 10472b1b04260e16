#include "base/program.h"
#include "hmm/context_dependency.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies a tree, to change between text and binary.\n"
      "Usage: copy-tree [options] <tree-in> <tree-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    const auto args = options.Parse(2);
    WriteObject(args[1], ReadObject<ContextDependency>(args[0]), binary);
  });
}
