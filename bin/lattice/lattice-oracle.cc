#include "base/program.h"
#include "base/text.h"
#include "decoder/lattice_filter.h"
#include "decoder/oracle.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes the words of each lattice that are nearest to a transcript, and their edit distance from it.\n"
      "Usage: lattice-oracle [options] <lattice-rspecifier> <reference-rspecifier> <words-wspecifier> "
      "[<distance-wspecifier>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string listed, paths_name;
    options.Add("wildcard-symbols", &listed, "The numbers of words that count for nothing, such as 3:4");
    options.Add("write-lattices", &paths_name, "A wspecifier for those paths");
    options.AddFixed("wildcard-symbols-list", "");
    options.AddIgnored("word-symbol-table");
    const auto args = options.Parse(3, 4);

    const std::vector<int> wildcards = ParseIntList(listed);
    RandomAccessReader<std::vector<int>> references(args[1]);
    TableWriter<std::vector<int>> words(args[2]);
    TableWriter<int> distances(args[3]);
    TableWriter<CompactLattice> paths(paths_name);
    OraclePath all;
    int scored = 0, unknown = 0;
    ForEachLattice(args[0], [&](const std::string& key, const CompactLattice& lattice) {
      const std::vector<int>* reference = references.Find(key);
      ++(reference != nullptr ? scored : unknown);
      if (reference == nullptr) return Warn("Utterance {} has no reference", key);
      const OraclePath oracle = FindOracle(lattice, *reference, {wildcards.begin(), wildcards.end()});
      words.Write(key, oracle.words), distances.Write(key, oracle.errors()), paths.Write(key, oracle.path);
      all.reference_words += oracle.reference_words, all.insertions += oracle.insertions;
      all.deletions += oracle.deletions, all.substitutions += oracle.substitutions;
    });
    if (scored == 0) Fail("{} has none of the utterances", args[1]);
    Log("Overall %WER {:g} [ {} / {}, {} insertions, {} deletions, {} substitutions ]",
        100.0 * all.errors() / all.reference_words, all.errors(), all.reference_words, all.insertions,
        all.deletions, all.substitutions);
    Log("Scored {} lattices, {} not present in ref.", scored, unknown);
    words.Commit(), distances.Commit(), paths.Commit();
  });
}
