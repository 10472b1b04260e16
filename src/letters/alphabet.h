// The labels of a letter-based model, and the way from text to labels and back. In order, the labels are
//   the tokens               letters, and usually a word separator
//   the repetition labels    the k-th stands for k more of the token before it: "hello" is h e l 1 o
//   the blank                with CTC only
// All text is compared in Unicode's normal form C.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/encoding.h"
#include "base/options.h"
#include "letters/line_order.h"
#include "lm/characters.h"

namespace jebena {

struct AlphabetOptions {
  void Register(Options& options);
  bool operator==(const AlphabetOptions&) const = default;

  std::string criterion = "ctc";  // Or "asg".
  // The token between words. Empty means a space or else "|", if there is such a token.
  std::string separator;
  int repetitions = 0;
  std::string surround;  // A token for both ends of every target.
};

class Alphabet {
 public:
  Alphabet() = default;
  // Each entry is one label's token, followed by any other spellings that mean it.
  Alphabet(const std::vector<std::vector<std::string>>& tokens, const AlphabetOptions& options);
  // Takes the first spelling of each word in a file of lines "word token token ...".
  void AddLexicon(const std::string& file);

  int size() const { return num_tokens() + repetitions_ + (is_asg_ ? 0 : 1); }
  int num_tokens() const { return static_cast<int>(tokens_.size()); }
  bool is_asg() const { return is_asg_; }
  int repetitions() const { return repetitions_; }
  const std::vector<std::string>& tokens() const { return tokens_; }
  // Target puts words in the order of the scan; Words leaves them in it.
  LineOrder order() const { return order_; }
  void SetOrder(LineOrder order) { order_ = order; }
  // Labels; -1 where there is none.
  int blank() const { return is_asg_ ? -1 : size() - 1; }
  int separator() const { return separator_; }
  int surround() const { return surround_; }
  int Find(const std::string& token) const;
  // k for the k-th repetition label, and 0 for any other.
  int RepeatsOf(int label) const;
  // Without white space: a token, with "|" for a space; "<1>", "<2>"...; "<blank>".
  std::string Name(int label) const;

  // A word's tokens, from the lexicon or else letter by letter, without separator or repetition labels. The
  // characters that no token spells are added to `unknown`; if that is null, they are an Error.
  std::vector<int> Spell(const std::string& word, std::vector<std::string>* unknown = nullptr) const;
  // Replaces runs by repetition labels, if there are any.
  std::vector<int> Pack(std::span<const int> tokens) const;
  // What the network should say: the words' tokens with separators between them, surrounded and packed.
  std::vector<int> Target(const std::vector<std::string>& text) const;
  // The fewest output frames that can say it.
  int FramesNeeded(std::span<const int> target) const;

  // `labels` are a target, or a path with its repeats merged. Blanks are dropped, repetition labels expanded,
  // and separators kept only between words, one each. Token errors are counted on these.
  std::vector<int> Tokens(std::span<const int> labels) const;
  std::vector<std::string> Words(std::span<const int> labels) const;

  static Alphabet Read(Reader& in);
  void Write(Writer& out) const;
  // One line, for logs and for saying how two alphabets differ.
  std::string ToString() const;
  bool operator==(const Alphabet&) const = default;

 private:
  std::vector<int> SpellByLetters(const std::string& word, std::vector<std::string>* unknown) const;

  std::vector<std::string> tokens_;
  std::map<std::string, int> labels_;
  // Only the words that are not spelled by their letters.
  std::map<std::string, std::vector<int>> lexicon_;
  bool is_asg_ = false;
  int repetitions_ = 0, separator_ = -1, surround_ = -1;
  size_t longest_token_ = 0;
  LineOrder order_ = LineOrder::kAsLabelled;
};

using TokenList = std::vector<std::vector<std::string>>;
// DeepSpeech's alphabet.txt: a token on each line, untrimmed; "#" begins a comment line, and "\#" is that
// token.
TokenList ReadAlphabetFile(const std::string& file);
std::string FormatAlphabetFile(const std::vector<std::string>& tokens);
// wav2letter's tokens: the words of a line all mean one label.
TokenList ReadTokensFile(const std::string& file);

}  // namespace jebena
