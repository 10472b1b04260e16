#include "bundle/pieces.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/status_line.h"

namespace jebena {

size_t QuietestPlace(std::span<const float> signal, size_t width) {
  JEBENA_CHECK(width <= signal.size());
  // In integers, so that a running sum does not drift and silences tie.
  const auto power = [&](size_t t) { return std::llround(std::min(signal[t] * signal[t], 1e12F)); };
  int64_t energy = 0, least = INT64_MAX;
  size_t place = 0;
  for (size_t t = 0; t < signal.size(); ++t) {
    energy += power(t) - (t >= width ? power(t - width) : 0);
    if (t + 1 < width || energy > least) continue;
    least = energy;
    place = t + 1 - width / 2;
  }
  return place;
}

bool IsDigitalSilence(std::span<const float> signal) {
  return std::ranges::all_of(signal, [](float sample) { return std::abs(sample) < 0.5F; });
}

double ForEachPiece(const Recording& audio, int rate, FunctionRef<void(std::vector<float>, double)> use,
                    PieceLengths lengths) {
  constexpr double kPause = 0.3;
  const auto samples = [&](double seconds) { return static_cast<size_t>(seconds * rate); };
  AudioStream stream(audio, rate);
  if (audio.is_file() && stream.source_rate() < rate) {
    Warn("{} is at {} Hz and the model was trained at {}, so expect more errors", audio.file,
         stream.source_rate(), rate);
  }
  Progress progress("seconds", static_cast<int64_t>(stream.stated_seconds()));
  std::vector<float> signal;
  int64_t done = 0;
  while (true) {
    bool ended = false;
    while (!ended && signal.size() <= samples(lengths.longest_whole)) ended = !stream.Append(signal);
    if (signal.empty() && done == 0) Fail("the audio has no samples");
    if (signal.empty()) break;
    size_t length = signal.size();
    if (length > samples(lengths.longest_whole) ||
        (done > 0 && length > samples(lengths.longest + lengths.shortest))) {
      length = samples(lengths.shortest);
      length += QuietestPlace(std::span(signal).subspan(length, samples(lengths.longest) - length),
                              samples(kPause));
    }
    std::vector<float> piece(signal.begin(), signal.begin() + length);
    signal.erase(signal.begin(), signal.begin() + length);
    if (!IsDigitalSilence(piece)) use(std::move(piece), static_cast<double>(done) / rate);
    done += static_cast<int64_t>(length);
    progress.Advance(done / rate - progress.done());
  }
  EraseStatus();
  return static_cast<double>(done) / rate;
}

Transcript TranscribeInPieces(const Recording& audio, int rate,
                              FunctionRef<std::vector<RecognizedWord>(std::vector<float>)> recognize,
                              PieceLengths lengths) {
  Transcript transcript;
  const auto add = [&](std::vector<float> piece, double begin) {
    const double seconds = static_cast<double>(piece.size()) / rate;
    for (RecognizedWord& word : recognize(std::move(piece))) {
      word.begin += begin;
      word.end = begin + std::min(word.end, seconds);
      transcript.words.push_back(std::move(word));
    }
  };
  transcript.length = ForEachPiece(audio, rate, add, lengths);
  return transcript;
}

}  // namespace jebena
