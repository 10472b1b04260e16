#include "base/program.h"
#include "graph/pron_probs.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies a dictionary, with probabilities of pronunciations and perhaps of silences.\n"
      "Usage: add-pron-probs [options] <dict-dir> <pron-counts> [<sil-counts> <bigram-counts>] <out-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool max_normalize = true;
    options.Add("max-normalize", &max_normalize,
                "Give each word's likeliest pronunciation the probability 1");
    const auto args = options.Parse(3, 5);
    if (args[3].empty() != args[4].empty()) Fail("the counts of silences and of bigrams go together");

    const bool silences = !args[4].empty();
    AddPronProbabilities(args[0], PronCounts::FromFiles(args[1], silences ? args[2] : "", args[3]),
                         max_normalize, args[silences ? 4 : 2]);
  });
}
