#include "base/files.h"
#include "base/program.h"
#include "work/audio_stamp.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints lines that change when a recording or an image of a data directory does, also behind a "
      "command.\n"
      "Usage: stamp-audio <data-dir>...";
  return RunProgram(argc, argv, usage, [](Options& options) {
    for (const std::string& folder : options.Parse(0, Options::kUnlimited))
      WriteFile("-", StampSamples(folder));
  });
}
