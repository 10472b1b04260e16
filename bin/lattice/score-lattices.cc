#include "base/program.h"
#include "decoder/lattice_scorer.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes the word error rates of lattices at a range of language model weights and word penalties.\n"
      "Usage: score-lattices [options] <words.txt> <reference-rspecifier> <lattice-rspecifier> <out-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ScoringOptions scoring;
    scoring.Register(options);
    const auto args = options.Parse(4);

    LatticeScorer scorer(scoring, ReadTranscripts(args[1]), SymbolTable::FromFile(args[0]));
    for (Entry<CompactLattice>& entry : SequentialReader<CompactLattice>(args[2])) {
      InContext("utterance " + entry.key, [&] { scorer.Add(entry.key, std::move(entry.value)); });
    }
    scorer.Write(args[3]);
  });
}
