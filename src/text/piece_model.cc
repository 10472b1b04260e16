#include "text/piece_model.h"

#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "base/word_pieces.h"
#include "data/sentences.h"

namespace jebena {
namespace {

// SentencePiece writes it for a space.
constexpr std::string_view kWordStart = "\u2581";

bool CanBeCut(const std::string& word) {
  constexpr size_t kMostBytes = 1000;
  return !IsTag(word) && word.size() <= kMostBytes && word.find(kWordStart) == std::string::npos &&
         word.find(kContinuationMark) == std::string::npos;
}

std::map<std::string, int64_t> CountWords(const std::vector<std::string>& sentences) {
  std::map<std::string, int64_t> counts;
  for (const std::string& sentence : sentences) {
    for (const std::string& word : SplitWords(sentence)) {
      if (CanBeCut(word)) ++counts[word];
    }
  }
  return counts;
}

class Lines final : public sentencepiece::SentenceIterator {
 public:
  explicit Lines(std::vector<std::string> lines) : lines_(std::move(lines)) {}

  bool done() const override { return next_ == lines_.size(); }
  void Next() override { ++next_; }
  const std::string& value() const override { return lines_[next_]; }
  sentencepiece::util::Status status() const override { return {}; }

 private:
  std::vector<std::string> lines_;
  size_t next_ = 0;
};

}  // namespace

int UsualPieceCount(const std::vector<std::string>& sentences) {
  constexpr int64_t kWordsForEach = 3, kMost = 16000;
  return static_cast<int>(std::clamp<int64_t>(std::ssize(CountWords(sentences)) / kWordsForEach, 1, kMost));
}

std::string LearnPieces(const std::vector<std::string>& sentences, int size) {
  // A line for each use of a word, up to a number that keeps it whole: the trainer's time follows the lines.
  constexpr int64_t kMostUses = 100;
  std::vector<std::string> uses;
  std::set<std::string> characters;
  for (const auto& [word, count] : CountWords(sentences)) {
    uses.insert(uses.end(), std::min(count, kMostUses), word);
    for (const std::string& letter : WholeLetters(word)) characters.insert(letter);
  }
  if (uses.empty()) Fail("there are no words to learn pieces from");
  // Room for its own symbols, and for the accents of letters.
  const int64_t least = 2 * std::ssize(characters) + 16;
  const std::unordered_map<std::string, std::string> settings = {
      {"model_type", "bpe"},
      {"vocab_size", std::to_string(std::max<int64_t>(size, least))},
      {"hard_vocab_limit", "false"},
      {"character_coverage", "1.0"},
      {"normalization_rule_name", "identity"},
      {"split_by_unicode_script", "false"},
      {"num_threads", "1"},
      {"minloglevel", "2"}};
  Lines lines(std::move(uses));
  std::string bytes;
  if (const auto status = sentencepiece::SentencePieceTrainer::Train(settings, &lines, &bytes); !status.ok())
    Fail("SentencePiece cannot learn from the text: {}", status.ToString());
  return bytes;
}

PieceModel::PieceModel(const std::string& bytes)
    : model_(std::make_unique<sentencepiece::SentencePieceProcessor>()) {
  if (!model_->LoadFromSerializedProto(bytes).ok()) Fail("this is not a SentencePiece model");
}

PieceModel::~PieceModel() = default;

std::vector<std::string> PieceModel::Cut(const std::string& word) const {
  if (!CanBeCut(word)) return {word};
  std::vector<std::string> pieces;
  std::string done;
  for (std::string piece : model_->EncodeAsPieces(word)) {
    if (piece.starts_with(kWordStart)) piece.erase(0, kWordStart.size());
    const size_t before = WholeLetters(done).size(), own = WholeLetters(piece).size();
    done += piece;
    if (pieces.empty() || (before > 0 && own > 0 && before + own == WholeLetters(done).size()))
      pieces.emplace_back(pieces.empty() ? "" : kContinuationMark);
    pieces.back() += piece;
  }
  // Somebody else's model may normalise the text.
  return done == word ? pieces : std::vector{word};
}

}  // namespace jebena
