#include "base/program.h"
#include "letters/scorer.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a letter model's raw scores for the audio of a data directory, a column for each label.\n"
      "Usage: letter-compute [options] <model> <data-dir> <scores-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    DeviceOptions device_options;
    bool skip_bad = false;
    device_options.Register(options);
    options.Add("skip-bad", &skip_bad, "Give audio that cannot be read an empty matrix, instead of failing");
    const auto args = options.Parse(3);

    const auto device = OpenDevice(device_options);
    LetterModel model = ReadLetterModel(args[0]);
    LetterScorer scorer(*device, model);
    ScoreDataDir(scorer, args[1], args[2], skip_bad);
  });
}
