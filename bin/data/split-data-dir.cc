#include "base/program.h"
#include "base/text.h"
#include "data/editing.h"
#include "data/selection.h"
#include "data/tidy_dir.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Splits a data directory into contiguous ranges of utterances, <out-dir>/1 to <out-dir>/<parts>.\n"
      "Usage: split_data.sh [options] <data-dir> <parts> [<out-dir>]\n"
      "The default <out-dir> is <data-dir>/split<parts>.";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool per_utterance = false, whole_speakers = false, audio_only = false;
    options.Add("per-utt", &per_utterance, "Call the default folder split<parts>utt; the split is the same");
    options.Add("whole-speakers", &whole_speakers, "Keep the utterances of each speaker together");
    options.Add("audio-only", &audio_only,
                "Leave out the features and all else that is computed from the audio");
    const auto args = options.Parse(2, 3);
    const int parts = Parse<int>(args[1]);
    const std::string folder =
        !args[2].empty() ? args[2] : fmt::format("{}/split{}{}", args[0], parts, per_utterance ? "utt" : "");

    if (!whole_speakers && SplitIfTidy(args[0], parts, audio_only, folder)) return;
    DataDir data = DataDir::ReadUnchecked(args[0]);
    if (audio_only) data = WithoutComputedFiles(std::move(data));
    data.Check(args[0]);
    int number = 0;
    for (const IdSet& range : whole_speakers ? SplitSpeakers(data, parts) : SplitUtterances(data, parts))
      UpdateFolderQuietly(fmt::format("{}/{}", folder, ++number), data.Subset(range).AsFiles(),
                          OldFiles::kDiscard);
  });
}
