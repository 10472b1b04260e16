#include "base/program.h"
#include "feat/perturbation.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Changes the speed and volume of audio, and writes 16-bit WAV.\n"
      "Usage: wav-perturb [options] <wav-rspecifier> <wav-wspecifier>\n"
      "   or: wav-perturb [options] <file-in> <file-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    double speed = 1;
    float volume = 1;
    options.Add("speed", &speed, "Play this many times as fast; the pitch follows");
    options.Add("volume", &volume, "Multiply the samples by this; those past full scale are clipped");
    const auto args = options.Parse(2);

    MapTableOrFile<Audio>(args[0], args[1], true,
                          [&](const Audio& audio) { return Perturb(audio, speed, volume); });
  });
}
