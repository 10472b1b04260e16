#include "base/program.h"
#include "data/speakers.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies a data directory with its speakers cut into smaller ones.\n"
      "Usage: divide-speakers [options] <data-dir> <out-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    SpeakerLimits limits;
    options.Add("utts-per-spk-max", &limits.utterances,
                "If positive, a speaker ends after this many utterances");
    options.Add("seconds-per-spk-max", &limits.seconds, "If positive, a speaker ends once it has this much");
    options.Add("respect-speaker-info", &limits.within_speakers, "No new speaker spans two old ones");
    const auto args = options.Parse(2);
    RefuseSameFolder(args[0], args[1]);

    DivideSpeakers(DataDir::Read(args[0]), limits).Write(args[1]);
  });
}
