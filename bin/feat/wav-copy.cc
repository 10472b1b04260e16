#include "base/program.h"
#include "feat/audio.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies audio of any format as 16-bit WAV.\n"
      "Usage: wav-copy <wav-rspecifier> <wav-wspecifier>\n"
      "   or: wav-copy <file-in> <file-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2);
    Log("Copied {} recordings.",
        MapTableOrFile<Audio>(args[0], args[1], true, [](Audio audio) { return audio; }));
  });
}
