#include "base/program.h"
#include "decoder/word_errors.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the word error rate of hypotheses against references.\n"
      "Usage: compute-wer [options] <reference-rspecifier> <hypothesis-rspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string mode = "strict";
    options.Add("mode", &mode,
                "An utterance without a hypothesis is refused (strict), left out (present) or counted as "
                "deleted (all)");
    options.AddIgnored("text");
    const auto args = options.Parse(2);
    if (mode != "strict" && mode != "present" && mode != "all")
      Fail("--mode must be strict, present or all, not '{}'", mode);

    const Transcripts hypotheses = ReadTranscripts(args[1]);
    WordErrors errors;
    for (const auto& [key, reference] : ReadTranscripts(args[0])) {
      if (const auto* hypothesis = FindTranscript(hypotheses, key)) {
        errors.Add(reference, *hypothesis);
        continue;
      }
      if (mode == "strict")
        Fail("{} has no hypothesis for {}; --mode=all counts it as deleted", args[1], key);
      if (mode == "all") errors.Add(reference, {});
      ++errors.absent;
    }
    fmt::print("{}", errors.Report());
  });
}
