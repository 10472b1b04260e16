#include "base/program.h"
#include "base/text.h"
#include "lm/prune.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Removes the n-grams that a language model in ARPA format can best do without.\n"
      "Usage: prune-arpa [options] <arpa-in> <arpa-out>\n"
      "Either may be gzipped; the output is if its name ends in .gz.";
  return RunProgram(argc, argv, usage, [](Options& options) {
    double threshold = 1e-7;
    options.Add("threshold", &threshold,
                "Remove an n-gram if that raises the perplexity by less than this share");
    const auto args = options.Parse(2);
    if (!(threshold >= 0)) Fail("--threshold cannot be negative");

    const NgramModel model = NgramModel::FromArpa(args[0]), pruned = PruneByEntropy(model, threshold);
    const bool compress = args[1].ends_with(".gz") && !args[1].starts_with('|');
    pruned.WriteArpa(compress ? "| gzip -n -c >" + ShellQuote(args[1]) : args[1]);
    Log("Kept {} of {} n-grams", pruned.size() - 1, model.size() - 1);
  });
}
