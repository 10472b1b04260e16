#include "bundle/transcribe_live.h"

#include <cstdio>
#include <nlohmann/json.hpp>

#include "base/status_line.h"
#include "feat/live_audio.h"

namespace jebena {
namespace {

// False if nobody reads any more, of which RunProgram will tell.
bool PrintAtOnce(const std::string& text) {
  EraseStatus();
  return std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0;
}

bool ShowPartial(const std::string& text, double seconds, const std::string& format) {
  if (format == "json") {
    const nlohmann::ordered_json line = {
        {"version", 1}, {"partial", text}, {"length", std::round(1000 * seconds) / 1000}};
    return PrintAtOnce(line.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n");
  }
  constexpr size_t kWidth = 70;
  ShowStatus(
      std::string_view(text).substr(text.size() > kWidth ? text.find(' ', text.size() - kWidth) + 1 : 0));
  return true;
}

}  // namespace

void LiveOptions::Register(Options& options) {
  options.Add("live", &is_live,
              "Print each utterance as soon as it has ended; the one file may be - or a pipe");
  options.Add("rate", &raw_rate,
              "With --live: the audio is not WAV, but one channel of 16-bit samples at this rate");
  options.Add("pause", &pause, "With --live: the seconds of silence that end an utterance");
}

void TranscribeLive(const std::string& bundle, const std::string& source, const std::string& format,
                    const DeviceOptions& device_options, const RecognizerOptions& options,
                    const LiveOptions& live) {
  CheckTranscriptFormat(format);
  if (HoldsOneRecording(format)) Fail("--live writes text, json or ctm, and not {}", format);
  const BundleFolder folder = BundleFolder::Open(bundle);
  const auto device = OpenDevice(device_options);
  const auto recognizer = OpenRecognizer(folder, *device, options);
  const std::string recording = CtmRecordings({source}).at(source);
  InContext(source == "-" ? "standard input" : source, [&] {
    LiveAudio audio(source, live.raw_rate);
    Stream stream(*recognizer, audio.rate(), live.pause);
    const bool shows_partials = format == "json" || CanShowStatus();
    std::string shown;
    for (int64_t heard = 0;;) {
      const std::vector<float> samples = audio.Read(audio.rate() / 10);
      heard += std::ssize(samples);
      if (heard == 0) Fail("the audio has no samples");
      for (const Transcript& utterance : samples.empty() ? stream.Finish() : stream.Feed(samples)) {
        if (!PrintAtOnce(FormatTranscript(utterance, format, source, recording))) return;
        shown.clear();
      }
      if (samples.empty()) return;
      // A model that is slow to guess must not fall behind for it.
      if (!shows_partials || (!stream.is_exact() && audio.IsWaiting())) continue;
      const std::string partial = stream.Partial();
      if (std::exchange(shown, partial) != partial &&
          !ShowPartial(partial, static_cast<double>(heard) / audio.rate(), format))
        return;
    }
  });
}

}  // namespace jebena
