#include "base/program.h"
#include "decoder/bayes_risk.h"
#include "decoder/lattice_filter.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes the transcript with the fewest expected errors; and that number, the rivals of each word, and "
      "their times.\n"
      "Usage: lattice-mbr-decode [options] <lattice-rspecifier> <words-wspecifier> [<risk-wspecifier> "
      "[<sausage-wspecifier> [<times-wspecifier>]]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LatticeScale scale;
    bool times_of_words = false;
    scale.Register(options);
    options.Add("one-best-times", &times_of_words,
                "Write the times of the transcript's words, and not of all slots");
    options.AddIgnored("word-symbol-table");
    const auto args = options.Parse(2, 5);

    TableWriter<std::vector<int>> words(args[1]);
    TableWriter<float> risks(args[2]);
    TableWriter<Posterior> sausages(args[3]);
    TableWriter<WordTimes> times(args[4]);
    ForEachLattice(args[0], [&](const std::string& key, CompactLattice lattice) {
      Scale(lattice, scale);
      const BayesRiskResult result = MinimizeBayesRisk(std::move(lattice));
      std::vector<int> numbers;
      for (const TimedWord& word : result.words) numbers.push_back(word.word);
      words.Write(key, numbers);
      risks.Write(key, static_cast<float>(result.expected_errors));
      sausages.Write(key, result.sausage);
      times.Write(key, {times_of_words ? result.words : result.slots});
    });
    words.Commit(), risks.Commit(), sausages.Commit(), times.Commit();
  });
}
