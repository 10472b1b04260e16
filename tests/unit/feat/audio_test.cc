#include <cstring>

#include "base/files.h"
#include "feat/audio.h"
#include "feat/audio_stream.h"
#include "feat/perturbation.h"
#include "support/support.h"

namespace jebena {
namespace {

Audio Tone(double frequency, int rate, int samples) {
  Audio audio{rate, Matrix(1, samples)};
  for (int t = 0; t < samples; ++t)
    audio.samples(0, t) = static_cast<float>(1e4 * std::sin(2 * std::numbers::pi * frequency * t / rate));
  return audio;
}

// Away from the ends, where the filter rings.
double InnerDifference(const Audio& a, const Audio& b) {
  return MaxDifference(a.samples.Cols(500, a.samples.cols() - 1000),
                       b.samples.Cols(500, b.samples.cols() - 1000));
}

TEST(Audio, WavKeepsChannelsAndClips) {
  const Audio back = DecodeAudio(Encoded(Audio{8000, Matrix(2, 3, {1, -2.4F, 4e4, 5, 6, -4e4})}, true));
  EXPECT_EQ(back.rate, 8000);
  EXPECT_EQ(back.samples, Matrix(2, 3, {1, -2, 32767, 5, 6, -32768}));
  EXPECT_EQ(SelectChannel(back, -1).samples, Matrix(1, 3, {3, 2, -0.5}));
  EXPECT_EQ(SelectChannel(back, 1).samples, Matrix(1, 3, {5, 6, -32768}));
  EXPECT_REFUSED(SelectChannel(back, 2), "no channel 2");
}

TEST(Audio, AStreamedWavIsWholeButACutOneIsRefused) {
  const std::string whole = Encoded(Tone(440, 8000, 100), true);
  for (const uint32_t placeholder : {0U, 0x7ffff000U, 0xffffffffU}) {
    std::string streamed = whole;
    for (const int place : {4, 40}) std::memcpy(&streamed[place], &placeholder, 4);
    EXPECT_EQ(DecodeAudio(streamed).samples, DecodeAudio(whole).samples);
  }
  EXPECT_REFUSED(DecodeAudio(whole.substr(0, 200)), "promises 244 bytes, but it has 200");
  EXPECT_REFUSED(DecodeAudio(""), "empty");
  EXPECT_REFUSED(DecodeAudio("<html>Not found</html>"), "not audio");
}

TEST(Audio, AStreamGivesTheSamplesOfTheWholeFile) {
  const ScratchFolder folder;
  Random random(1, "stream");
  Audio stereo{44100, GaussianMatrix(2, 300000, random)};
  for (float& sample : stereo.samples.values()) sample *= 3000;
  std::string bytes = Encoded(stereo, true);
  for (const int place : {4, 40}) std::memset(&bytes[place], 0, 4);
  const std::string file = folder.Put("streamed.wav", bytes);
  for (const int rate : {8000, 44100, 96000}) {
    const Audio whole = Resample(SelectChannel(DecodeAudio(bytes), -1), rate);
    std::vector<float> signal;
    for (AudioStream stream(rate == 8000 ? "cat " + file + " |" : file, rate); stream.Append(signal);)
      continue;
    EXPECT_LT(MaxDifference(Matrix(1, std::ssize(signal), signal), whole.samples), 0.1) << rate;
  }
  EXPECT_EQ(ReadFile(file), bytes);
  EXPECT_REFUSED(AudioStream(folder.Put("cut.wav", Encoded(stereo, true).substr(0, 999)), 8000), "cut short");
}

TEST(Audio, SurvivesDamage) { ExpectSurvivesDamage(Tone(440, 8000, 10), 500); }

TEST(Audio, ResamplingKeepsATonesFrequencyAndSpeedMovesIt) {
  EXPECT_LT(InnerDifference(Resample(Tone(1000, 44100, 11025), 16000), Tone(1000, 16000, 4000)), 2);
  EXPECT_LT(InnerDifference(Resample(Tone(1000, 8000, 2000), 16000), Tone(1000, 16000, 4000)), 2);
  EXPECT_LT(InnerDifference(ChangeSpeed(Tone(1000, 16000, 4400), 1.1), Tone(1100, 16000, 4000)), 2);
  // What the new rate cannot hold is removed, not folded down.
  EXPECT_LT(InnerDifference(Resample(Tone(7000, 16000, 8000), 8000), Tone(0, 8000, 4000)), 2);
  EXPECT_EQ(Perturb({8000, Matrix(1, 2, {3, 3e4})}, 1, 1.6F).samples, Matrix(1, 2, {5, 32767}));
}

TEST(Audio, ContainersOfOtherToolsHoldTheSameSamples) {
  SKIP_WITHOUT_SHARED();
  const auto bytes = [](const std::string& name) {
    return ReadFile(SharedPath("formats/audio/one-clip/" + name));
  };
  const Audio reference = DecodeAudio(bytes("reference.flac"));
  for (const std::string name :
       {"ffmpeg-f32-extensible.wav", "ffmpeg-rf64.wav", "ffmpeg-s16-list.wav", "ffmpeg-streamed.wav",
        "sox-f32.wav", "sox-pcm-be.sph", "sox-pcm-le.sph", "sox-s16.wav", "sox-s24-extensible.wav",
        "sox-streamed.wav", "reference.flac"}) {
    const std::string whole = bytes(name);
    EXPECT_EQ(MaxDifference(DecodeAudio(whole).samples, reference.samples), 0) << name;
    if (!name.ends_with("streamed.wav")) {
      EXPECT_REFUSED(DecodeAudio(whole.substr(0, whole.size() / 2)), "cut short") << name;
    }
  }
  for (const char* name :
       {"ffmpeg-bext-s24-48k.wav", "sox-alaw-8k.wav", "sox-mulaw-8k.wav", "sox-stereo-44k.wav"}) {
    EXPECT_NEAR(DecodeAudio(bytes(name)).Seconds(), reference.Seconds(), 1e-3) << name;
  }
}

}  // namespace
}  // namespace jebena
