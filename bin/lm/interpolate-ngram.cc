#include "base/files.h"
#include "base/lines.h"
#include "base/program.h"
#include "lm/interpolate.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Mixes two n-gram models into one.\n"
      "Usage: interpolate-ngram [options] <arpa> <other-arpa> <arpa-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    double weight = 0.5;
    bool by_history = false;
    std::string held_out, weight_file;
    options.Add("weight", &weight, "The share of the first");
    options.Add("by-history", &by_history, "After some words, favour the model that found them likelier");
    options.Add("tune-on", &held_out,
                "Choose the weight on this text, which has no ids and which neither has seen");
    options.Add("write-weight", &weight_file, "A file for the weight");
    const auto args = options.Parse(3);
    if (!held_out.empty() && options.WasGiven("weight")) Fail("give --weight or --tune-on, not both");

    const NgramModel first = NgramModel::FromArpa(args[0]), second = NgramModel::FromArpa(args[1]);
    if (!held_out.empty()) {
      std::vector<std::string> sentences;
      ForEachLineOfWords(held_out, [&](const std::string& line) { sentences.push_back(line); });
      weight = InContext(held_out, [&] { return BestInterpolationWeight(first, second, sentences); });
    }
    Interpolate(first, second, weight, by_history).WriteArpa(args[2]);
    if (!weight_file.empty()) WriteFile(weight_file, fmt::format("{:.4f}\n", weight));
    Log("{} has the weight {:.2f}", args[0], weight);
  });
}
