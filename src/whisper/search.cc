#include "whisper/search.h"

#include <cmath>

#include "base/log.h"
#include "feat/whisper_mel.h"
#include "whisper/token_times.h"

namespace jebena {
namespace {

float Probability(std::span<const float> scores, int token) {
  const float top = std::ranges::max(scores);
  double sum = 0;
  for (const float score : scores) sum += std::exp(score - top);
  return static_cast<float>(std::exp(scores[token] - top) / sum);
}

int BestLanguage(const WhisperVocabulary& vocabulary, std::span<const float> scores) {
  int best = -1;
  for (const auto& [code, token] : vocabulary.languages)
    best = best < 0 || scores[token] > scores[best] ? token : best;
  return best;
}

// It thought the window silent, and was then unsure of its text, which is the rule of Whisper's authors; or
// it said only a word, as it does when it must begin with something.
bool IsSilence(float no_speech, std::span<const float> probabilities) {
  double sum = 0;
  for (const float probability : probabilities) sum += std::log(probability);
  const double mean = sum / static_cast<double>(probabilities.size());
  LogVerbose(1, "No speech has probability {:.2f}, and the mean token a log of {:.2f}", no_speech, mean);
  return (no_speech > 0.6 && mean < -1) || (no_speech > 0.8 && probabilities.size() <= 3);
}

}  // namespace

bool IsSteady(std::span<const float> signal) {
  constexpr size_t kBlock = kWhisperRate / 10, kLeastBlocks = 5;
  std::vector<double> energies;
  for (size_t first = 0; first + kBlock <= signal.size(); first += kBlock) {
    // Differences, since a rumble's level wanders.
    double& energy = energies.emplace_back();
    for (size_t t = first + 1; t < first + kBlock; ++t) energy += std::pow(signal[t] - signal[t - 1], 2);
  }
  if (energies.size() < kLeastBlocks) return false;
  std::ranges::sort(energies);
  return energies.back() < 1.5 * energies[energies.size() / 10];
}

size_t LoopStart(std::span<const int> tokens) {
  constexpr size_t kLeastCopies = 4, kLeastTokens = 32;
  for (size_t period = 1; period * kLeastCopies <= tokens.size(); ++period) {
    size_t start = tokens.size();
    while (start > period && tokens[start - 1] == tokens[start - 1 - period]) --start;
    if (tokens.size() - start + period >= std::max(kLeastCopies * period, kLeastTokens)) return start;
  }
  return 0;
}

WindowResult DecodeWindow(WhisperRunner& runner, std::vector<float> signal, int language) {
  const WhisperSetup& setup = runner.setup();
  const WhisperVocabulary& v = setup.vocabulary;
  const int frames = std::max(static_cast<int>(signal.size()) / setup.encoder.frame_samples, 1);
  if (IsSteady(signal)) return {{}, language};
  runner.Listen(std::move(signal));
  std::vector<float> scores = runner.Step(v.start, 0);
  const float no_speech = Probability(scores, v.no_speech);
  WindowResult result{{}, language >= 0 ? language : BestLanguage(v, scores)};
  int prompt = 1;
  for (const int token : {result.language, v.transcribe}) {
    if (token >= 0) runner.Step(token, prompt++);
  }

  // Out of a loop it goes back to the phrase's first end, where it may not say the same again.
  constexpr size_t kMostRetreats = 3;
  std::multimap<size_t, int> banned;
  std::vector<int> ids;
  // These have an entry for the end too.
  std::vector<float> probabilities;
  std::vector<Matrix> attention;
  for (bool ended = false; !ended;) {
    const size_t place = ids.size();
    scores = runner.Step(ids.empty() ? v.no_timestamps : ids.back(), prompt + static_cast<int>(place));
    for (const int token : v.never) scores[token] = -INFINITY;
    for (const int token : v.never_first) scores[token] = place == 0 ? -INFINITY : scores[token];
    for (const auto& [at, token] : banned) scores[token] = at == place ? -INFINITY : scores[token];
    const std::span<const float> allowed = std::span(scores).first(v.end + 1);
    const int best = static_cast<int>(std::ranges::max_element(allowed) - allowed.begin());
    probabilities.resize(place);
    probabilities.push_back(Probability(allowed, best));
    attention.resize(place);
    attention.emplace_back(runner.Attention().Cols(0, frames));

    result.is_cut_short = best != v.end && prompt + std::ssize(ids) + 1 == setup.decoder.positions;
    ended = best == v.end || result.is_cut_short || banned.size() > kMostRetreats;
    if (!ended) ids.push_back(best);
    if (const size_t start = LoopStart(ids); start > 0) {
      banned.emplace(start, ids[start]);
      ids.resize(start);
    }
  }
  if (IsSilence(no_speech, probabilities)) return {{}, result.language};
  const std::vector<int> starts = TokenStarts(attention);
  for (size_t i = 0; i < ids.size(); ++i)
    result.tokens.push_back({ids[i], probabilities[i], starts[i], starts[i + 1]});
  return result;
}

}  // namespace jebena
