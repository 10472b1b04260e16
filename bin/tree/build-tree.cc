#include "base/program.h"
#include "hmm/tree_builder.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Builds a phonetic decision tree.\n"
      "Usage: build-tree [options] <tree-stats> <roots> <questions> <topology> <tree-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    TreeOptions growth;
    growth.Register(options);
    const auto args = options.Parse(5);

    const auto stats = ReadObject<TreeStats>(args[0]);
    const std::vector<TreeRoot> roots = ReadTreeRoots(args[1]);
    const auto questions = ReadObject<Questions>(args[2]);
    const auto topology = ReadObject<Topology>(args[3]);
    WriteObject(args[4], BuildTree(stats, roots, questions, topology, growth), binary);
  });
}
