#include "whisper/search.h"

#include <cmath>
#include <numeric>

#include "base/log.h"
#include "feat/whisper_mel.h"
#include "whisper/token_times.h"

namespace jebena {
namespace {

float LogSum(std::span<const float> scores) {
  const float top = std::ranges::max(scores);
  double sum = 0;
  for (const float score : scores) sum += std::exp(score - top);
  return top + static_cast<float>(std::log(sum));
}

struct Text {
  std::vector<int> Ids() const {
    std::vector<int> ids;
    for (const Choice& choice : choices) ids.push_back(choice.id);
    return ids;
  }
  double LogProbability() const {
    double sum = 0;
    for (const Choice& choice : choices) sum += choice.log_probability;
    return sum;
  }
  double Mean() const { return LogProbability() / static_cast<double>(choices.size()); }

  struct Choice {
    int id;
    float log_probability;
    std::shared_ptr<const Matrix> attention;  // While it was chosen.
  };
  std::vector<Choice> choices;  // Once it has ended, the last stands for the end.
  int parent = 0;               // Among the texts of the runner's last step.
};

// Keeps the likeliest texts of each length, until as many have ended as the beam holds. Of those, the one
// whose tokens are likeliest on average wins. With a beam of 1 that is the greedy choice.
class TextSearch {
 public:
  // The runner has had the prompt, but for its last token.
  TextSearch(WhisperRunner& runner, int prompt, int frames)
      : runner_(runner), prompt_(prompt), frames_(frames) {}

  Text Run() {
    constexpr size_t kMostRetreats = 3;
    const auto beam = static_cast<size_t>(runner_.beam());
    std::vector<Text> open(1), ended;
    while (!open.empty() && ended.size() < beam) {
      std::vector<Text> next = Extensions(open);
      open.clear();
      for (Text& text : next) {
        if (open.size() == beam || ended.size() == beam) break;
        const bool ends =
            text.choices.back().id == vocabulary_.end || IsFull(text) || banned_.size() > kMostRetreats;
        const size_t loop = ends ? 0 : LoopStart(text.Ids());
        if (loop == 0) {
          (ends ? ended : open).push_back(std::move(text));
        } else if (open.empty()) {
          // Back to the phrase's first end, where it may not say the same again.
          banned_.emplace(loop, text.choices[loop].id);
          text.choices.resize(loop);
          open.push_back(std::move(text));
          break;
        }
      }
    }
    return std::ranges::max(ended, {}, &Text::Mean);
  }

  bool IsFull(const Text& text) const {
    return prompt_ + std::ssize(text.choices) == runner_.setup().decoder.positions;
  }

 private:
  // The likeliest first. There are enough to fill the beam if each text's best is its end.
  std::vector<Text> Extensions(const std::vector<Text>& texts) {
    const size_t place = texts[0].choices.size();
    std::vector<WhisperRunner::Growth> growths;
    for (const Text& text : texts)
      growths.push_back({text.parent, place == 0 ? vocabulary_.no_timestamps : text.choices.back().id});
    Matrix all = runner_.Step(growths, prompt_ + static_cast<int>(place));
    std::vector<Text> longer;
    for (int row = 0; row < all.rows(); ++row) {
      Suppress(place, all.Row(row));
      const std::span<const float> scores = all.Row(row).first(vocabulary_.end + 1);
      const float total = LogSum(scores);
      const auto attention = std::make_shared<const Matrix>(runner_.Attention(row, frames_));
      std::vector<int> best(scores.size());
      std::iota(best.begin(), best.end(), 0);
      const size_t count = std::min<size_t>(runner_.beam() + 1, best.size());
      std::partial_sort(best.begin(), best.begin() + count, best.end(),
                        [&](int a, int b) { return scores[a] > scores[b]; });
      for (const int id : std::span(best).first(count)) {
        longer.push_back({texts[row].choices, row});
        longer.back().choices.push_back({id, scores[id] - total, attention});
      }
    }
    std::ranges::stable_sort(longer, std::greater(), &Text::LogProbability);
    return longer;
  }

  void Suppress(size_t place, std::span<float> scores) const {
    for (const int token : vocabulary_.never) scores[token] = -INFINITY;
    for (const int token : vocabulary_.never_first) scores[token] = place == 0 ? -INFINITY : scores[token];
    for (const auto& [at, token] : banned_) scores[token] = at == place ? -INFINITY : scores[token];
  }

  WhisperRunner& runner_;
  const WhisperVocabulary& vocabulary_ = runner_.setup().vocabulary;
  int prompt_, frames_;
  std::multimap<size_t, int> banned_;  // Tokens by place.
};

int BestLanguage(const WhisperVocabulary& vocabulary, std::span<const float> scores) {
  int best = -1;
  for (const auto& [code, token] : vocabulary.languages)
    best = best < 0 || scores[token] > scores[best] ? token : best;
  return best;
}

// It thought the window silent, and was then unsure of its text, which is the rule of Whisper's authors; or
// it said only a word, as it does when it must begin with something.
bool IsSilence(float no_speech, const Text& text) {
  const double mean = text.Mean();
  LogVerbose(1, "No speech has probability {:.2f}, and the mean token a log of {:.2f}", no_speech, mean);
  return (no_speech > 0.6 && mean < -1) || (no_speech > 0.8 && text.choices.size() <= 3);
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
  const Matrix first = runner.Step({{{0, v.start}}}, 0);
  const float no_speech = std::exp(first(0, v.no_speech) - LogSum(first.Row(0)));
  WindowResult result{{}, language >= 0 ? language : BestLanguage(v, first.Row(0))};
  int prompt = 1;
  for (const int token : {result.language, v.transcribe}) {
    if (token >= 0) runner.Step({{{0, token}}}, prompt++);
  }

  TextSearch search(runner, prompt, frames);
  const Text text = search.Run();
  if (IsSilence(no_speech, text)) return result;
  result.is_cut_short = text.choices.back().id != v.end && search.IsFull(text);
  std::vector<Matrix> attention;
  for (const Text::Choice& choice : text.choices) attention.push_back(*choice.attention);
  const std::vector<int> starts = TokenStarts(attention);
  for (size_t i = 0; i + 1 < text.choices.size(); ++i)
    result.tokens.push_back(
        {text.choices[i].id, std::exp(text.choices[i].log_probability), starts[i], starts[i + 1]});
  return result;
}

}  // namespace jebena
