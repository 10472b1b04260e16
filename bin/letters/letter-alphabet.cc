#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "letters/transcripts.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes an alphabet.txt with a space and every character of the transcripts.\n"
      "Usage: letter-alphabet <data-dir>[,<data-dir>...] <alphabet-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2);
    const std::vector<std::string> tokens = DeriveTokens(ReadTranscribedSets(args[0]));
    WriteFile(args[1], FormatAlphabetFile(tokens));
    Log("The alphabet is a space and {} characters:{}", tokens.size() - 1, Join(tokens, " ").substr(1));
  });
}
