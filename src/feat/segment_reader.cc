#include "feat/segment_reader.h"

#include <sys/stat.h>

#include "base/text.h"
#include "feat/audio_shape.h"
#include "feat/perturbation.h"

namespace jebena {
namespace {

// A time written in decimals may fall just short of the sample that it means.
int64_t SampleAt(double seconds, int rate) {
  return static_cast<int64_t>(seconds == -1 ? 1e18 : std::min(seconds * rate + 1e-3, 1e18));
}

}  // namespace

Segment Segment::Parse(const std::string& text, double max_overshoot) {
  const std::vector<std::string> fields = SplitWords(text);
  if (fields.size() != 3 && fields.size() != 4)
    Fail("expected 'utterance recording start end [channel]', found {} after the id", Excerpt(text));
  Segment segment{
      fields[0], jebena::Parse<double>(fields[1]), jebena::Parse<double>(fields[2]), max_overshoot, {}};
  if (!(segment.start >= 0 && (segment.start < segment.end || segment.end == -1)))
    Fail("a segment cannot run from {} to {} s", fields[1], fields[2]);
  if (fields.size() == 4) segment.channel = jebena::Parse<int>(fields[3]);
  return segment;
}

void Segment::Check(double seconds) const {
  if (start >= seconds || end > seconds + max_overshoot)
    Fail("the segment runs from {} to {} s, but the recording '{}' lasts {:.3f} s", start, end, recording,
         seconds);
}

Audio Segment::CutFrom(const Audio& whole) const {
  Check(whole.Seconds());
  const auto sample = [&](double time) {
    return static_cast<int>(std::min<int64_t>(SampleAt(time, whole.rate), whole.samples.cols()));
  };
  Audio part{whole.rate, Matrix(whole.samples.Cols(sample(start), sample(end) - sample(start)))};
  return channel ? SelectChannel(std::move(part), *channel) : part;
}

std::string StampOfFile(const std::string& place) {
  struct stat file {};
  if (stat(place.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return "";
  return fmt::format("{} {} {}.{} {}.{}", file.st_ino, file.st_size, file.st_mtime, file.st_mtim.tv_nsec,
                     file.st_ctime, file.st_ctim.tv_nsec);
}

// Short outputs are in memory, and count as larger so that few are kept.
std::shared_ptr<EncodedAudio> SegmentReader::OutputOf(const std::string& command) {
  constexpr size_t kMostBytes = size_t{2} << 30, kLeastCharge = 32 << 20;
  if (const auto known = outputs_.find(command); known != outputs_.end()) return known->second;
  if (output_bytes_ > kMostBytes) open_.clear(), outputs_.clear(), output_bytes_ = 0;
  auto output = std::make_shared<EncodedAudio>(command);
  output_bytes_ += std::max(output->bytes().size(), kLeastCharge);
  return outputs_[command] = std::move(output);
}

SegmentReader::Recording& SegmentReader::Open(const std::string& place) {
  constexpr size_t kMostOpen = 8;
  const std::string stamp = StampOfFile(place), name = stamp + place;
  if (const auto found = std::ranges::find(open_, name, &Recording::name); found != open_.end()) {
    open_.splice(open_.begin(), open_, found);
    return open_.front();
  }
  if (open_.size() == kMostOpen) open_.pop_back();
  return open_.emplace_front(
      name, place.ends_with('|') && stamp.empty() ? OutputOf(place) : std::make_shared<EncodedAudio>(place));
}

Audio SegmentReader::Read(const std::string& place, const Segment& segment) {
  const std::optional<PerturbCommand> perturbed = RecognisePerturbCommand(place);
  const std::string& source = perturbed ? perturbed->file : place;
  const double speed = perturbed ? perturbed->speed : 1;
  Audio part = InContext(source, [&] {
    Recording& recording = Open(source);
    SoundFile& file = recording.file;
    const int64_t begin = SampleAt(speed * segment.start, file.rate());
    const std::vector<float> values =
        file.ReadRange(begin, SampleAt(segment.end == -1 ? -1 : speed * segment.end, file.rate()));
    recording.encoded->Release(file.place());
    return FromInterleaved(file.rate(), file.channels(), values);
  });
  const double reached = segment.start + part.Seconds() / speed;
  if (part.samples.empty() || reached + 2.0 / part.rate < segment.end)
    segment.Check(part.samples.empty() ? MeasureAudio(source, false).seconds / speed : reached);
  if (perturbed) part = Perturb(part, speed, perturbed->volume);
  return segment.channel ? SelectChannel(std::move(part), *segment.channel) : part;
}

}  // namespace jebena
