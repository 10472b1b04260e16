#include "base/program.h"
#include "decoder/lattice_filter.h"
#include "decoder/nbest.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Takes lattices of one path apart.\n"
      "Usage: nbest-to-linear <nbest-rspecifier> <alignments-wspecifier> [<words-wspecifier> "
      "[<graph-cost-wspecifier> [<acoustic-cost-wspecifier>]]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2, 5);

    TableWriter<std::vector<int>> alignments(args[1]), words(args[2]);
    TableWriter<float> graph_costs(args[3]), acoustic_costs(args[4]);
    ForEachLattice(args[0], [&](const std::string& key, const CompactLattice& path) {
      CheckIsPath(path);
      const PathContents contents = ContentsOf(path);
      alignments.Write(key, contents.transitions);
      words.Write(key, contents.words);
      graph_costs.Write(key, contents.cost.graph);
      acoustic_costs.Write(key, contents.cost.acoustic);
    });
    alignments.Commit();
    words.Commit();
    graph_costs.Commit();
    acoustic_costs.Commit();
  });
}
