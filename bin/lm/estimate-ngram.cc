#include "base/lines.h"
#include "base/program.h"
#include "base/text.h"
#include "lm/characters.h"
#include "lm/kneser_ney.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Estimates an n-gram model with interpolated modified Kneser-Ney smoothing.\n"
      "Usage: estimate-ngram [options] <text> <arpa>\n"
      "The text has a sentence per line, without utterance ids.";
  return RunProgram(argc, argv, usage, [](Options& options) {
    int order = 3;
    bool characters = false;
    std::string vocabulary, unknown;
    options.Add("order", &order, "The length of the longest n-grams");
    options.Add("characters", &characters, "Count characters, with <space> between words");
    options.Add(
        "vocabulary", &vocabulary,
        "Words that get a probability even if the text lacks them: the first of each line of this file");
    options.Add("unknown-word", &unknown, "Count this in place of the text's words outside --vocabulary");
    const auto args = options.Parse(2);
    if (!unknown.empty() && vocabulary.empty()) Fail("--unknown-word needs --vocabulary");

    KneserNeyEstimator estimator(order);
    if (!unknown.empty()) estimator.AddWord(unknown);
    if (!vocabulary.empty()) {
      ForEachLineOfWords(vocabulary, [&](const std::string& line) {
        const std::string word = SplitFirstWord(line).first;
        if (word != "<eps>" && word != "#0") estimator.AddWord(word);
      });
    }
    ForEachLineOfWords(args[0], [&](const std::string& line) {
      std::vector<std::string> words = characters ? CharactersAsWords(line) : SplitWords(line);
      for (std::string& word : words) {
        if (!unknown.empty() && !estimator.HasWord(word)) word = unknown;
      }
      estimator.AddSentence(words);
    });
    const NgramModel model = InContext(args[0], [&] { return std::move(estimator).Estimate(); });
    model.WriteArpa(args[1]);
    Log("Wrote {} n-grams up to order {}", model.size() - 1, model.order());
  });
}
