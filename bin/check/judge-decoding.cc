#include "base/files.h"
#include "base/program.h"
#include "letter_search/chance.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Fails if what a model heard in held-out clips is no more like their own transcripts than like other "
      "clips'.\n"
      "Usage: judge-decoding [options] <reference-rspecifier> <hypothesis-rspecifier> [<diagnosis-out>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2, 3);
    const Likeness likeness = CompareWithOtherTranscripts(ReadTranscripts(args[0]), ReadTranscripts(args[1]));
    const std::string evidence = fmt::format(
        "what it hears in {} held-out clips is nearer to their own transcripts than to others in {:.0f}% of "
        "the "
        "comparisons, where chance gives 50%",
        likeness.utterances, 100 * likeness.share);
    if (!likeness.IsChance()) return fmt::print("Of the first model, {}\n", evidence);
    const std::string diagnosis = fmt::format(
        "The model has learnt nothing: {}. Most transcripts are probably not those of their clips. Listen to "
        "a few "
        "rows; look for a column that was sorted by itself, rows that have shifted, or times in another "
        "unit.",
        evidence);
    if (!args[2].empty()) WriteFile(args[2], diagnosis + "\n");
    Fail("{}", diagnosis);
  });
}
