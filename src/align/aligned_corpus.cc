#include "align/aligned_corpus.h"

#include <filesystem>
#include <set>

#include "base/files.h"
#include "base/text.h"
#include "feat/audio_shape.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

fs::path SharedFolder(const std::vector<Clip>& clips) {
  std::optional<fs::path> shared;
  for (const Clip& clip : clips) {
    if (!FileExists(clip.place)) continue;
    const fs::path folder = fs::absolute(clip.place).lexically_normal().parent_path();
    if (!shared) shared = folder;
    while (*folder.lexically_relative(*shared).begin() == "..") shared = shared->parent_path();
  }
  return shared.value_or("");
}

}  // namespace

AlignedCorpus::AlignedCorpus(DataDir data, const std::string& folder, std::string format)
    : data_(std::move(data)), clips_(ClipsOf(data_, "the corpus")), format_(std::move(format)) {
  CheckTranscriptFormat(format_);
  std::ranges::stable_sort(clips_, {}, &Clip::place);
  const fs::path shared = SharedFolder(clips_);
  const std::string ending = format_ == "textgrid" ? ".TextGrid" : format_ == "text" ? ".txt" : "." + format_;
  std::set<std::string> taken;
  for (const Clip& clip : clips_) {
    Recording& recording = recordings_[clip.place];
    if (recording.missing++ > 0) continue;
    std::string name = data_.IdOf(clip.id, KeyKind::kRecording);
    std::ranges::replace(name, '/', '_');
    if (FileExists(clip.place))
      name = fs::absolute(clip.place).lexically_normal().lexically_relative(shared).replace_extension();
    while (!taken.insert(name).second) name += '_';
    recording.file = fmt::format("{}/{}{}", folder, name, ending);
    if (FileExists(recording.file))
      Fail("{} exists, and may have been edited; name a new folder", recording.file);
  }
}

void AlignedCorpus::Add(const std::string& utterance, Transcript alignment) {
  const std::string& place = data_.files.at("wav.scp").at(data_.IdOf(utterance, KeyKind::kRecording));
  const double begin =
      data_.Has("segments") ? Parse<double>(SplitWords(data_.files.at("segments").at(utterance))[1]) : 0;
  Recording& recording = recordings_.at(place);
  const std::string& speaker = data_.utt2spk().at(utterance);
  for (RecognizedWord& word : alignment.words) word.speaker = speaker == utterance ? "" : speaker;
  if (!alignment.words.empty()) recording.parts.emplace(begin, std::move(alignment));
  if (--recording.missing == 0 && !recording.parts.empty()) Write(place, recording);
}

void AlignedCorpus::Write(const std::string& place, Recording& recording) {
  Transcript whole{{}, InContext(place, [&] { return MeasureAudio(place, false).seconds; })};
  for (auto& [offset, part] : std::exchange(recording.parts, {})) {
    const auto shift = [&, offset = offset](auto& timed) {
      for (double* time : {&timed.begin, &timed.end}) *time = std::min(*time + offset, whole.length);
    };
    for (RecognizedWord& word : part.words) {
      shift(word);
      std::ranges::for_each(word.parts, shift);
      whole.words.push_back(std::move(word));
    }
    for (Passage& speech : part.unwritten) shift(whole.unwritten.emplace_back(speech));
    whole.kind_of_parts = part.kind_of_parts;
  }
  if (std::ranges::all_of(
          whole.words, [&](const RecognizedWord& word) { return word.speaker == whole.words[0].speaker; })) {
    for (RecognizedWord& word : whole.words) word.speaker.clear();
  }
  MakeFolder(fs::path(recording.file).parent_path());
  WriteFile(recording.file,
            FormatTranscript(whole, format_, place, CtmRecordings({recording.file}).begin()->second));
  ++written_;
}

}  // namespace jebena
