#include "base/program.h"
#include "decoder/lattice_filter.h"
#include "decoder/rescore.h"
#include "lm/fst_scorer.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Adds to each path's graph cost that of the best path with its words through a grammar.\n"
      "Usage: lattice-lmrescore [options] <lattice-rspecifier> <grammar-fst> <lattice-wspecifier>\n"
      " e.g.: lattice-lmrescore --lm-scale=-1 ark:in.lats lang/G.fst ark:out.lats";
  return RunProgram(argc, argv, usage, [](Options& options) {
    float scale = 1;
    options.Add("lm-scale", &scale, "The weight of the grammar's costs; -1 takes them out");
    options.AddIgnored("num-states-cache");
    const auto args = options.Parse(3);

    Fst fst = ReadFst(args[1]);
    const WordAcceptor grammar = InContext(args[1], [&] { return WordAcceptor(std::move(fst)); });
    FilterLattices<CompactLattice>(args[0], args[2], [&](CompactLattice lattice) {
      FstScorer scorer(grammar);
      return Rescore(std::move(lattice), scorer, scale);
    });
  });
}
