#include "base/files.h"
#include "base/program.h"
#include "letter_search/text_errors.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gives the word and the character error rate. An utterance without a hypothesis counts as all "
      "deleted.\n"
      "Usage: letter-score [options] <reference-rspecifier> <hypothesis-rspecifier> [<rates>]\n"
      " e.g.: letter-score ark:data/test/text ark:decode_test/text";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2, 3);
    const TextErrors errors = CompareTexts(ReadTranscripts(args[0]), ReadTranscripts(args[1]));
    WriteFile(args[2].empty() ? "-" : args[2], errors.WordLine() + "\n" + errors.CharacterLine() + "\n");
  });
}
