#include "data/augmenting.h"

#include <cmath>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "data/editing.h"

namespace jebena {

void RoomOptions::Register(Options& options) {
  options.Add("room-share", &room_share, "The share of the recordings that get echoes");
  options.Add("noise-share", &noise_share, "The share that get noise, whether or not they have echoes");
  options.Add("snr-low", &least_snr, "The fewest decibels by which the speech is louder than that");
  options.Add("snr-high", &most_snr, "The most");
  options.Add("seed", &seed, "With a recording's id, this decides what it gets");
}

DataDir PerturbRooms(const DataDir& data, const RoomOptions& options) {
  for (const double share : {options.room_share, options.noise_share}) {
    if (!(share >= 0 && share <= 1)) Fail("a share is from 0 to 1, not {}", share);
  }
  if (!(options.least_snr <= options.most_snr && std::isfinite(options.most_snr - options.least_snr)))
    Fail("SNRs cannot run from {} to {}", options.least_snr, options.most_snr);
  if (!data.Has("wav.scp")) Fail("there is no wav.scp, and audio is needed to perturb it");
  DataDir result = WithoutComputedFiles(data);
  for (auto& [recording, place] : result.files.at("wav.scp")) {
    Random random = Random(options.seed, "rooms").For(recording);
    const bool has_room = random.Uniform() < options.room_share,
               has_noise = random.Uniform() < options.noise_share;
    if (!has_room && !has_noise) continue;
    std::string command = fmt::format("wav-reverberate --print-args=false --input-wave-channel=-1 --seed={}",
                                      random.Below(1'000'000'000));
    if (has_room) command += " --simulate-room=true";
    if (has_noise)
      command += fmt::format(" --simulate-noise={:.1f}",
                             std::lerp(options.least_snr, options.most_snr, random.Uniform()));
    place = place.ends_with('|') ? fmt::format("{} {} - - |", place, command)
                                 : fmt::format("{} {} - |", command, ShellQuote(place));
  }
  return result;
}

DataDir WithNonSpeech(const DataDir& data, double seconds, int rate) {
  constexpr double kClipSeconds = 3, kMostSeconds = 1e6;
  // In decibels from full scale. 16 bits round the lowest to digital silence.
  constexpr double kSilent = -120, kFaintestNoise = -85, kFaintestMusic = -50, kLoudest = -18;
  if (!(seconds > 0 && seconds <= kMostSeconds)) Fail("cannot add {} seconds", seconds);
  if (!data.Has("wav.scp") || !data.Has("text")) Fail("there must be a wav.scp and a text to add to");
  const DataDir speech = WithoutComputedFiles(data);
  DataDir sounds;
  for (int n = 0; n * kClipSeconds < seconds; ++n) {
    const bool is_music = n % 2 == 1;
    double level =
        std::lerp(is_music ? kFaintestMusic : kFaintestNoise, kLoudest, Random(n, "level").Uniform());
    if (n % 16 == 0) level = kSilent;
    const std::string id = fmt::format("non-speech-{:06}", n);
    sounds.files["wav.scp"][id] = fmt::format(
        "simulate-sound --print-args=false --rate={} --seconds={} --level={:.1f} --seed={} {} - |", rate,
        kClipSeconds, level, n, is_music ? "music" : "noise");
    sounds.files["utt2spk"][id] = id;
    sounds.files["text"][id] = "";
    if (speech.Has("utt2lang")) sounds.files["utt2lang"][id] = "zxx";  // ISO 639 for "no language".
  }
  return Combine({speech, sounds});
}

}  // namespace jebena
