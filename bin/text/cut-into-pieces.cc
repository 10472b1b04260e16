#include <unordered_map>

#include "base/files.h"
#include "base/lines.h"
#include "base/program.h"
#include "base/text.h"
#include "text/piece_model.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Cuts the words of a text into pieces. Those that continue a word begin with the mark U+FFED.\n"
      "Usage: cut-into-pieces [options] <model> <text> <text-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(3);
    const std::string bytes = ReadFile(args[0]);
    const auto model = InContext(args[0], [&] { return std::make_unique<PieceModel>(bytes); });
    std::unordered_map<std::string, std::string> cuts;
    Output output(args[2]);
    ForEachLineOfWords(args[1], [&](const std::string& line) {
      std::vector<std::string> words = SplitWords(line);
      for (std::string& word : words) {
        const auto [cut, is_new] = cuts.try_emplace(word);
        if (is_new) cut->second = Join(model->Cut(word), " ");
        word = cut->second;
      }
      output.Write(Join(words, " ") + "\n");
    });
    output.Commit();
  });
}
