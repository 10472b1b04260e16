#include "letters/scorer.h"

#include "base/log.h"
#include "base/progress.h"
#include "letters/clips.h"
#include "nnet/sequences.h"
#include "table/table.h"

namespace jebena {

LetterScorer::LetterScorer(Device& device, LetterModel& model)
    : features_(model.features), labels_(model.alphabet.size()), engine_(device, std::move(model.network)) {}

Matrix LetterScorer::Scores(Audio audio) {
  const Matrix features = ComputeFeatures(features_, std::move(audio));
  if (features.empty() || OutputFrames(engine_.network(), features.rows()) == 0) return {0, labels_};
  return ComputeSequence(engine_, features);
}

void ScoreDataDir(LetterScorer& scorer, const std::string& folder, const std::string& specifier,
                  bool skip_bad) {
  const std::vector<Clip> clips = ClipsOf(DataDir::Read(folder), folder);
  TableWriter<Matrix> writer(specifier);
  ClipReader reader;
  Progress progress("utterances", std::ssize(clips));
  int bad = 0;
  for (const Clip& clip : clips) {
    std::optional<Audio> audio;
    try {
      audio = reader.AudioOf(clip);
    } catch (const Error& error) {
      WriteLogLine(skip_bad ? "WARNING" : "ERROR", fmt::format("utterance '{}': {}", clip.id, error.what()));
      ++bad;
    }
    const Matrix scores = audio ? scorer.Scores(std::move(*audio)) : Matrix();
    if (audio && scores.empty()) Warn("utterance '{}' is too short for one frame of output", clip.id);
    writer.Write(clip.id, scores.empty() ? Matrix() : scores);
    progress.Advance();
  }
  if (bad > 0 && !skip_bad) {
    Fail(
        "{}: the audio of {} of {} utterances cannot be read; mend it, or pass over them with "
        "--skip-bad=true",
        folder, bad, clips.size());
  }
  writer.Commit();
  Log("Done {} utterances, failed for {}", std::ssize(clips) - bad, bad);
}

}  // namespace jebena
