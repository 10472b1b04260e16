#include "base/program.h"
#include "bundle/export.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a trained model, with all its settings, to a folder that stands alone. The graph or language\n"
      "model is that of its last decoding.\n"
      "Usage: jebena export [options] <model-folder> <bundle>\n"
      " e.g.: jebena export exp/chain/tdnnf model";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ExportOptions settings;
    settings.Register(options);
    const auto args = options.Parse(2);
    ExportModel(settings, args[0], args[1]);
  });
}
