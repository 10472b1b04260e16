#include "base/program.h"
#include "hmm/tree_stats.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Adds up tree statistics.\n"
      "Usage: sum-tree-stats [options] <tree-stats-out> <tree-stats-in>...";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    const auto args = options.Parse(2, Options::kUnlimited);

    TreeStats sum;
    for (size_t i = 1; i < args.size(); ++i) {
      const auto stats = ReadObject<TreeStats>(args[i]);
      InContext(args[i], [&] { sum.Add(stats); });
    }
    WriteObject(args[0], sum, binary);
    Log("Wrote summed accs ( {} individual stats)", sum.contexts().size());
  });
}
