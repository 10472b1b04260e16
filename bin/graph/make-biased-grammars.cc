#include "base/program.h"
#include "graph/biased_grammar.h"
#include "table/table.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a grammar for each transcript that expects it, but allows other words. It is for cleaning "
      "data.\n"
      "Usage: make-biased-grammars [options] <transcripts-rspecifier> <grammars-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    int disambig = 0, common_words = 100;
    options.Add("disambig-symbol", &disambig, "The number of #0 among the words");
    options.Add("common-words", &common_words, "So many of the commonest words may come anywhere");
    const auto args = options.Parse(2);
    if (disambig < 1 || common_words < 0) Fail("give --disambig-symbol, and no negative --common-words");

    std::vector<Entry<std::vector<int>>> transcripts;
    std::map<int, int64_t> counts;
    for (auto& entry : SequentialReader<std::vector<int>>(args[0])) {
      for (const int word : entry.value) {
        if (word < 1 || word == disambig) Fail("{}: {} is no word", entry.key, word);
        ++counts[word];
      }
      transcripts.push_back(std::move(entry));
    }
    const std::map<int, double> common = CommonWords(counts, common_words);
    TableWriter<Fst> writer(args[1]);
    for (const auto& [key, words] : transcripts) writer.Write(key, BiasedGrammar(words, common, disambig));
    writer.Commit();
  });
}
