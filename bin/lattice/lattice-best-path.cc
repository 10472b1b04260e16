#include "base/program.h"
#include "decoder/lattice_ops.h"
#include "table/table.h"
#include "wfst/symbol_table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes the words and the alignment of each lattice's best path.\n"
      "Usage: lattice-best-path [options] <lattice-rspecifier> [<words-wspecifier> "
      "[<alignments-wspecifier>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LatticeScale scale;
    std::string symbol_file;
    scale.Register(options);
    options.Add("word-symbol-table", &symbol_file, "words.txt, to show each transcript in the log");
    const auto args = options.Parse(1, 3);

    const SymbolTable symbols = symbol_file.empty() ? SymbolTable() : SymbolTable::FromFile(symbol_file);
    TableWriter<std::vector<int>> words(args[1]), alignments(args[2]);
    int done = 0, failed = 0;
    for (Entry<CompactLattice>& entry : SequentialReader<CompactLattice>(args[0])) {
      InContext("utterance " + entry.key, [&] { SortLattice(entry.value); });
      const CompactLattice path = BestPath(entry.value, scale);
      if (path.start == kNoState) {
        Warn("The lattice of {} has no path", entry.key);
        ++failed;
        continue;
      }
      const PathContents best = ContentsOf(path);
      const LatticeCost cost = scale(best.cost);
      Log("For utterance {}, best cost {:.6g} + {:.6g} = {:.6g} over {} frames.", entry.key, cost.graph,
          cost.acoustic, cost.total(), best.transitions.size());
      if (!symbol_file.empty()) fmt::print(stderr, "{} {}\n", entry.key, symbols.Sentence(best.words));
      words.Write(entry.key, best.words);
      alignments.Write(entry.key, best.transitions);
      ++done;
    }
    Log("Done {} lattices, failed for {}", done, failed);
    if (done == 0) Fail("{} has no lattice with a path", args[0]);
    words.Commit();
    alignments.Commit();
  });
}
