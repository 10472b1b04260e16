#include "base/program.h"
#include "data/augmenting.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies a data directory, and adds simulated silence, noise and music with empty transcripts.\n"
      "Usage: add-non-speech [options] <data-dir> <new-data-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    double seconds = 300;
    int rate = 16000;
    options.Add("seconds", &seconds, "How much to add");
    options.Add("rate", &rate, "Its sample rate");
    const auto args = options.Parse(2);
    RefuseSameFolder(args[0], args[1]);
    WithNonSpeech(DataDir::Read(args[0]), seconds, rate).Write(args[1]);
  });
}
