#include "letters/data_check.h"

#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "letters/augmenter.h"
#include "letters/transcripts.h"

namespace jebena {

std::string LittleDataWarning(int64_t parameters, double seconds) {
  // A rule of thumb. DeepSpeech's released model has under 15, and the same on three hours has over 4000.
  constexpr double kMostParametersPerSecond = 1000;
  if (static_cast<double>(parameters) <= kMostParametersPerSecond * seconds) return "";
  return fmt::format(
      "{} of speech is too little for a network of {:.3g} million parameters. Unless that was first trained "
      "on other speech, it will learn this by heart: the training loss will fall while the dev loss rises, "
      "and no learning rate mends that. Get more speech, fine-tune a trained model, or use augmentation and "
      "a network of at most {:.2g} million parameters.",
      FormatDuration(seconds), 1e-6 * static_cast<double>(parameters),
      1e-6 * kMostParametersPerSecond * seconds);
}

std::string CheckLetterData(const LetterModel& model, const std::vector<std::string>& sets,
                            UtteranceOptions options) {
  if (!model.whisper) CheckCharacters(model.alphabet, ReadTranscribedSets(Join(sets, ",")));
  Augmenter(options.augment, model.features).CheckNoises();
  std::vector<std::string> failures;
  std::string warning, causes;
  for (const std::string& set : sets) {
    try {
      const Utterances utterances(model, set, options);
      const bool images = model.features.is_image();
      fmt::print("{}: {} {}, {}, {} left out\n", set, utterances.size(), images ? "lines" : "utterances",
                 images ? utterances.Amount() : FormatDuration(utterances.seconds()) + " of speech",
                 utterances.left_out());
      std::fflush(stdout);
      causes += utterances.causes();
      if (&set == sets.data() && !images)
        warning = LittleDataWarning(model.network.NumParameters(), utterances.seconds());
    } catch (const Error& error) {
      failures.emplace_back(error.what());
    }
    options.augment.clear();
    options.skip_bad = false;
  }
  if (!failures.empty()) Fail("{}", Join(failures, "\n"));
  if (!warning.empty()) Warn("{}", warning);
  return causes;
}

}  // namespace jebena
