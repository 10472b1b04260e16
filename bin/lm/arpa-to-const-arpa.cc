#include "base/program.h"
#include "lm/const_arpa_builder.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Packs a language model in ARPA format, gzipped or not, for lattice-lmrescore-const-arpa.\n"
      "Usage: arpa-to-const-arpa [options] <arpa> <const-arpa>\n"
      " e.g.: arpa-to-const-arpa --read-symbol-table=lang/words.txt lm.arpa.gz lang/G.carpa";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ConstArpaOptions settings;
    settings.Register(options);
    const auto args = options.Parse(2);

    BuildConstArpa(args[0], settings, args[1]);
  });
}
