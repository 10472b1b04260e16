#include "base/files.h"
#include "base/lines.h"
#include "base/program.h"
#include "text/piece_model.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Learns word pieces, with which words that a text lacks can be written, and writes a SentencePiece "
      "model.\n"
      "Usage: learn-pieces [options] <text> <model>\n"
      "The text has a sentence per line, without ids.";
  return RunProgram(argc, argv, usage, [](Options& options) {
    int size = 0;
    options.Add("size", &size, "The most pieces; 0 for a third of the number of distinct words");
    const auto args = options.Parse(2);
    if (size < 0) Fail("--size cannot be negative");
    std::vector<std::string> sentences;
    ForEachLineOfWords(args[0], [&](const std::string& line) { sentences.push_back(line); });
    if (size == 0) size = UsualPieceCount(sentences);
    WriteFile(args[1], InContext(args[0], [&] { return LearnPieces(sentences, size); }));
  });
}
