#include "feat/reverberate_options.h"

#include "base/text.h"
#include "feat/simulation.h"
#include "table/table.h"

namespace jebena {
namespace {

constexpr int kEachChannel = -1;

Audio ReadAtRate(const std::string& file, int rate) {
  const auto audio = ReadObject<Audio>(file);
  if (audio.samples.empty()) Fail("{} has no samples", file);
  return Resample(audio, rate);
}

std::span<const float> ChannelOf(const Audio& audio, int channel, std::string_view what) {
  if (channel < 0 || channel >= audio.samples.rows())
    Fail("{} has {} channels, counted from 0, and so no channel {}", what, audio.samples.rows(), channel);
  return audio.samples.Row(channel);
}

std::vector<double> NumberForEach(const char* option, const std::string& list, size_t count) {
  std::vector<double> numbers;
  for (const std::string& word : Split(list, ",: ")) {
    numbers.push_back(InContext(option, [&] { return Parse<double>(word); }));
    if (!std::isfinite(numbers.back())) Fail("{} takes finite numbers, not {}", option, word);
  }
  if (numbers.size() != count) Fail("{} has {} numbers for {} noises", option, numbers.size(), count);
  return numbers;
}

}  // namespace

void ReverberateOptions::Register(Options& options) {
  options.Add("impulse-response", &impulse_response, "A room's response, as audio");
  options.Add("additive-signals", &additive_signals, "Noises, with commas between them");
  options.Add("snrs", &snrs, "For each of those, how many decibels it is below the speech");
  options.Add("start-times", &start_times, "For each of those, the second at which it starts");
  options.Add("simulate-room", &simulate_room, "Make up a room, in place of --impulse-response");
  options.Add("simulate-noise", &simulate_noise,
              "Make up a noise, and add it this many decibels below the speech");
  options.Add("seed", &seed, "Decides that room and that noise");
  options.Add("input-wave-channel", &input_channel, "The recording's channel; -1 for each, in the same room");
  options.Add("rir-channel", &rir_channel, "The response's channel");
  options.Add("noise-channel", &noise_channel, "The noises' channel");
  options.Add("multi-channel-output", &multi_channel_output, "Write a channel for each of the response's");
  options.Add("shift-output", &output.shift_output,
              "Keep the timing and the length, so that alignments still fit");
  options.Add("normalize-output", &output.normalize_output, "Keep the recording's power");
  options.Add("volume", &output.volume, "If it is positive, multiply by this instead");
  options.Add("duration", &output.duration,
              "If it is positive, cut or repeat the result to this many seconds");
}

Audio ReverberateOptions::Apply(const Audio& audio) const {
  if (simulate_room && !impulse_response.empty())
    Fail("give --simulate-room or --impulse-response, not both");
  if (multi_channel_output && (impulse_response.empty() || input_channel == kEachChannel))
    Fail("--multi-channel-output needs --impulse-response, and one channel of the recording");
  const Audio response = impulse_response.empty() ? Audio() : ReadAtRate(impulse_response, audio.rate);
  const std::vector<std::string> files = Split(additive_signals, ",");
  const auto levels = NumberForEach("--snrs", snrs, files.size());
  const auto starts = NumberForEach("--start-times", start_times, files.size());
  std::vector<Audio> noises;
  for (const std::string& file : files) noises.push_back(ReadAtRate(file, audio.rate));

  int channels = input_channel == kEachChannel ? audio.samples.rows() : 1;
  if (multi_channel_output) channels = response.samples.rows();
  std::vector<float> samples;
  for (int channel = 0; channel < channels; ++channel) {
    const auto signal =
        ChannelOf(audio, input_channel == kEachChannel ? channel : input_channel, "the recording");
    Reverberation room = output;
    if (simulate_room) room.response = SimulateRoom(audio.rate, Random(seed, "room"));
    if (!impulse_response.empty()) {
      for (const float sample :
           ChannelOf(response, multi_channel_output ? channel : rir_channel, impulse_response))
        room.response.push_back(sample / 32768);
    }
    for (size_t n = 0; n < files.size(); ++n) {
      const auto noise = ChannelOf(noises[n], multi_channel_output ? channel : noise_channel, files[n]);
      room.noises.push_back({{noise.begin(), noise.end()}, static_cast<float>(levels[n]), starts[n]});
    }
    if (!simulate_noise.empty()) {
      room.noises.push_back({SimulateNoise(audio.rate, signal.size(), Random(seed, "noise").For(channel)),
                             static_cast<float>(NumberForEach("--simulate-noise", simulate_noise, 1)[0])});
    }
    const std::vector<float> result = room.Apply(signal, audio.rate);
    samples.insert(samples.end(), result.begin(), result.end());
  }
  const int length = static_cast<int>(samples.size()) / std::max(channels, 1);
  return {audio.rate, Matrix(channels, length, std::move(samples))};
}

}  // namespace jebena
