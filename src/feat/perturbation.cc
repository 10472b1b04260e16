#include "feat/perturbation.h"

#include <cmath>

#include "base/text.h"

namespace jebena {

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
  const std::optional<PerturbCommand> command = RecognisePerturbCommand(place);
  if (!command) return ReadObject<Audio>(place);
  return Perturb(ReadObject<Audio>(command->file), command->speed, command->volume);
}

}  // namespace jebena
