#include "feat/perturbation.h"

#include <cmath>

#include "base/text.h"
#include "feat/reverberate_options.h"

namespace jebena {
namespace {

// For a wav-perturb that is piped through wav-reverberate, as perturb-data-rooms has it.
std::optional<Audio> LoadReverberated(const std::string& place) {
  constexpr std::string_view kBegin = "| wav-reverberate --print-args=false ", kEnd = " - - |";
  const size_t pipe = place.rfind(kBegin), first = pipe + kBegin.size();
  if (pipe == std::string::npos || !place.ends_with(kEnd) || first + kEnd.size() > place.size())
    return std::nullopt;
  const std::string source = place.substr(0, pipe + 1);
  const std::vector<std::string> words = SplitWords(place.substr(first, place.size() - kEnd.size() - first));
  const auto is_simulation = [](const std::string& word) {
    return ShellQuote(word) == word && (word.starts_with("--simulate-") || word.starts_with("--seed=") ||
                                        word.starts_with("--input-wave-channel="));
  };
  if (!RecognisePerturbCommand(source) || !std::ranges::all_of(words, is_simulation)) return std::nullopt;
  ReverberateOptions reverberate;
  Options options("", {});
  reverberate.Register(options);
  options.SetAll(words);
  Audio audio = reverberate.Apply(LoadAudio(source));
  for (float& sample : audio.samples.values()) sample = To16Bits(sample);
  return audio;
}

}  // namespace

std::optional<PerturbCommand> RecognisePerturbCommand(const std::string& place) {
  const std::vector<std::string> words = SplitWords(place);
  if (words.size() < 4 || words[0] != "wav-perturb" || !place.ends_with(" - |")) return std::nullopt;
  PerturbCommand command{words.end()[-3]};
  if (command.file.starts_with('-') || ShellQuote(command.file) != command.file) return std::nullopt;
  for (const std::string& word : std::span(words).subspan(1, words.size() - 4)) {
    const std::optional<double> value = TryParse<double>(word.substr(word.find('=') + 1));
    if (value && word.starts_with("--speed=")) {
      command.speed = *value;
    } else if (value && word.starts_with("--volume=")) {
      command.volume = static_cast<float>(*value);
    } else if (word != "--print-args=false") {
      return std::nullopt;
    }
  }
  return command;
}

Audio Perturb(const Audio& audio, double speed, float volume) {
  if (!(volume > 0 && std::isfinite(volume))) Fail("a volume must be a positive number, not {}", volume);
  Audio result = ChangeSpeed(audio, speed);
  for (float& sample : result.samples.values()) sample = To16Bits(sample * volume);
  return result;
}

Audio LoadAudio(const std::string& place) {
  if (std::optional<Audio> audio = LoadReverberated(place)) return std::move(*audio);
  const std::optional<PerturbCommand> command = RecognisePerturbCommand(place);
  if (!command) return ReadObject<Audio>(place);
  return Perturb(ReadObject<Audio>(command->file), command->speed, command->volume);
}

}  // namespace jebena
