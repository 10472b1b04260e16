#include "base/program.h"
#include "data/editing.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies a data directory, and can rename its utterances and speakers. Features are shared, not "
      "copied.\n"
      "Usage: copy-data-dir [options] <data-dir> <out-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string utterance_prefix, speaker_prefix;
    bool audio_only = false;
    options.Add("utt-prefix", &utterance_prefix, "Put this before the ids of utterances and recordings");
    options.Add("spk-prefix", &speaker_prefix, "Put this before the ids of speakers");
    options.Add("audio-only", &audio_only,
                "Leave out the features and all else that is computed from the audio");
    const auto args = options.Parse(2);
    RefuseSameFolder(args[0], args[1]);

    DataDir data = DataDir::ReadUnchecked(args[0]);
    if (audio_only) data = WithoutComputedFiles(std::move(data));
    data.Check(args[0]);
    WithPrefixes(data, utterance_prefix, speaker_prefix).Write(args[1]);
  });
}
