#include "base/program.h"
#include "graph/lang.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Turns a dictionary into a lang folder: symbol tables, lexicon FSTs, phone lists and a topology.\n"
      "Usage: prepare-lang [options] <dict-dir> <unknown-word> <lang-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LangOptions lang;
    lang.Register(options);
    const auto args = options.Parse(3);

    WriteLang(Dictionary::FromFolder(args[0]), args[1], lang, args[2]);
  });
}
