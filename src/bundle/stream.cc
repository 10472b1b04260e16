#include "bundle/stream.h"

#include "base/progress.h"
#include "base/status_line.h"
#include "bundle/listeners.h"

namespace jebena {
namespace {

int RateForStream(const Recognizer& recognizer, int rate) {
  CheckSampleRate(rate);
  if (recognizer.rate() == 0) Fail("the model reads images of lines, and not audio");
  return recognizer.rate();
}

}  // namespace

Stream::Stream(Recognizer& recognizer, int rate, double pause)
    : resampler_(rate, RateForStream(recognizer, rate)) {
  if (!(pause >= 0.1 && pause <= 10)) Fail("the pause that ends an utterance must be from 0.1 to 10 seconds");
  std::unique_ptr<LiveSearch> search = recognizer.Listen();
  is_exact_ = search != nullptr;
  listener_ = is_exact_ ? ListenByFrames(std::move(search), recognizer.rate(), pause)
                        : ListenByWindows(recognizer, pause);
}

Stream::~Stream() = default;

std::vector<Transcript> Stream::Hear(std::span<const float> samples, bool ends) {
  constexpr size_t kLongestBlock = 1 << 15;
  if (!listener_) Fail("the stream has ended");
  std::vector<Transcript> utterances;
  std::vector<float> block;
  do {
    const size_t count = std::min(samples.size(), kLongestBlock);
    block.clear();
    resampler_.Convert(samples.first(count), ends, block);
    listener_->Hear(block, ends, utterances);
    samples = samples.subspan(count);
  } while (!samples.empty());
  if (ends) listener_.reset();
  std::erase_if(utterances, [](const Transcript& utterance) { return utterance.words.empty(); });
  return utterances;
}

Transcript TranscribeAsStream(Recognizer& recognizer, const Recording& audio) {
  const int rate = recognizer.rate();
  AudioStream source(audio, rate);
  Stream stream(recognizer, rate);
  Progress progress("seconds", static_cast<int64_t>(source.stated_seconds()));
  Transcript all;
  const auto add = [&](const std::vector<Transcript>& utterances) {
    for (const Transcript& one : utterances)
      all.words.insert(all.words.end(), one.words.begin(), one.words.end());
  };
  int64_t heard = 0;
  for (bool more = true; more;) {
    std::vector<float> samples;
    more = source.Append(samples);
    add(stream.Feed(samples));
    heard += std::ssize(samples);
    progress.Advance(heard / rate - progress.done());
  }
  EraseStatus();
  if (heard == 0) Fail("the audio has no samples");
  add(stream.Finish());
  all.length = static_cast<double>(heard) / rate;
  return all;
}

std::string Stream::Partial() {
  if (!listener_) Fail("the stream has ended");
  return listener_->Partial();
}

}  // namespace jebena
