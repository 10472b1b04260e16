#include "base/program.h"
#include "feat/reverberate_options.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Adds the echoes of a room and noises to a recording: given ones, or ones that it simulates.\n"
      "Usage: wav-reverberate [options] <file-in> <file-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ReverberateOptions reverberate;
    reverberate.Register(options);
    const auto args = options.Parse(2);
    WriteObject(args[1], reverberate.Apply(ReadObject<Audio>(args[0])), true);
  });
}
