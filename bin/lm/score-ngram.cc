#include <cmath>

#include "base/files.h"
#include "base/lines.h"
#include "base/program.h"
#include "base/text.h"
#include "lm/ngram_scorer.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gives the log10 probability of each word of a text, and of each sentence's end, and logs the "
      "perplexity.\n"
      "Usage: score-ngram [options] <lm> <text> [<scores>]\n"
      "The model is in ARPA format, a KenLM binary or a .scorer. The text has a sentence per line, without "
      "ids.";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2, 3);
    const auto model = OpenLanguageModel(args[0]).ngrams;
    Output output(args[2].empty() ? "-" : args[2]);
    double total = 0;
    int64_t count = 0, unknown = 0;
    ForEachLine(args[1], [&](const std::string& line) {
      NgramScorer::State state = model->Start();
      std::vector<std::string> words = SplitWords(line), scores;
      words.emplace_back(kSentenceEnd);
      for (const std::string& word : words) {
        const int number = model->Find(word);
        const float log_prob = model->Score(state, number);
        scores.push_back(fmt::format("{:.7g}", log_prob));
        total += log_prob;
        ++count;
        unknown += number == NgramScorer::kUnknown;
      }
      output.Write(Join(scores, " ") + "\n");
    });
    if (count == 0) Fail("{} has no sentences", args[1]);
    output.Commit();
    Log("Perplexity {:.2f} over {} words and sentence ends, with the {} unknown ones",
        std::pow(10, -total / static_cast<double>(count)), count, unknown);
  });
}
