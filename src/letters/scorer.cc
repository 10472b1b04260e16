#include "letters/scorer.h"

#include "base/log.h"
#include "base/progress.h"
#include "letters/clips.h"
#include "model/score_stream.h"
#include "table/table.h"

namespace jebena {

LetterScorer::LetterScorer(Device& device, LetterModel& model)
    : features_(model.features),
      longest_input_(model.LongestInput()),
      network_(device, std::move(model.network), {}, {.whole_sequences = true}) {
  model.NeedFrameScores();
}

bool LetterScorer::CanStream() const {
  return !features_.is_image() && !features_.is_pretrained() && features_.normalize == "none" &&
         longest_input_ == 0 && ScoreStream::CanFollow(network_);
}

// What is too long for the network goes in equal parts.
Matrix LetterScorer::ScoresOfFeatures(const Matrix& features) {
  if (longest_input_ == 0 || features.rows() <= longest_input_) return network_.Compute(features);
  const int parts = (features.rows() - 1) / longest_input_ + 1, length = (features.rows() - 1) / parts + 1;
  std::vector<float> values;
  int rows = 0;
  for (int first = 0; first < features.rows(); first += length) {
    const Matrix scores = network_.Compute(features.Rows(first, std::min(length, features.rows() - first)));
    values.insert(values.end(), scores.values().begin(), scores.values().end());
    rows += scores.rows();
  }
  const int cols = static_cast<int>(values.size() / rows);
  return {rows, cols, std::move(values)};
}

Matrix LetterScorer::Scores(Audio audio) {
  return ScoresOfFeatures(ComputeFeatures(features_, std::move(audio)));
}

Matrix LetterScorer::ScoresOfFile(const std::string& file) {
  return features_.is_image() ? ScoresOfFeatures(ImageFeatures(features_.image, LoadImage(file)))
                              : Scores(ReadObject<Audio>(file));
}

void ScoreDataDir(LetterScorer& scorer, const std::string& folder, const std::string& specifier,
                  bool skip_bad) {
  const FeatureSettings& settings = scorer.features();
  const std::vector<Clip> clips = (settings.is_image() ? ImagesOf : ClipsOf)(DataDir::Read(folder), folder);
  TableWriter<Matrix> writer(specifier);
  ClipReader reader;
  Progress progress("utterances", std::ssize(clips));
  int bad = 0;
  for (const Clip& clip : clips) {
    std::optional<Matrix> features;
    try {
      features = settings.is_image() ? ImageFeatures(settings.image, LoadImage(clip.place))
                                     : ComputeFeatures(settings, reader.AudioOf(clip));
    } catch (const Error& error) {
      WriteLogLine(skip_bad ? "WARNING" : "ERROR", fmt::format("utterance '{}': {}", clip.id, error.what()));
      ++bad;
    }
    const Matrix scores = features ? scorer.ScoresOfFeatures(*features) : Matrix();
    if (features && scores.empty()) Warn("utterance '{}' is too short for one frame of output", clip.id);
    writer.Write(clip.id, scores.empty() ? Matrix() : scores);
    progress.Advance();
  }
  if (bad > 0 && !skip_bad) {
    Fail(
        "{}: the {} of {} of {} utterances cannot be read; mend it, or pass over them with "
        "--skip-bad=true",
        folder, settings.is_image() ? "images" : "audio", bad, clips.size());
  }
  writer.Commit();
  Log("Done {} utterances, failed for {}", std::ssize(clips) - bad, bad);
}

}  // namespace jebena
