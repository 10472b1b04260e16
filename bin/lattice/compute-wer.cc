#include "base/program.h"
#include "decoder/word_errors.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the word error rate of hypotheses against references.\n"
      "Usage: compute-wer [options] <reference-rspecifier> <hypothesis-rspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string mode = "strict";
    AddScoringMode(options, &mode);
    options.AddIgnored("text");
    const auto args = options.Parse(2);

    WordErrors errors;
    const Transcripts references = ReadTranscripts(args[0]), hypotheses = ReadTranscripts(args[1]);
    const auto add = [&](WordSpan reference, WordSpan hypothesis) { errors.Add(reference, hypothesis); };
    errors.absent = InContext(args[1], [&] { return PairTranscripts(references, hypotheses, mode, add); });
    fmt::print("{}", errors.Report());
  });
}
