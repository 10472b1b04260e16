#include "letters/alphabet.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/unicode.h"
#include "criteria/labels.h"
#include "letters/line_list.h"

namespace jebena {
namespace {

constexpr int kMostRepetitions = 9;

// Refuses a token that an earlier line had.
void AddTokens(const std::vector<std::string>& spellings, std::set<std::string>& seen, TokenList& tokens) {
  for (const std::string& spelling : spellings) {
    if (!seen.insert(ComposeAccents(spelling)).second) Fail("'{}' is listed twice; remove one", spelling);
  }
  tokens.push_back(spellings);
}

}  // namespace

void AlphabetOptions::Register(Options& options) {
  options.Add("criterion", &criterion, "ctc or asg");
  options.Add("wordseparator", &separator, "The token between words; by default a space, or else |");
  options.Add("replabel", &repetitions, "How many repetition labels; ASG needs one or more");
  options.Add("surround", &surround, "A token for both ends of every target");
}

Alphabet::Alphabet(const TokenList& tokens, const AlphabetOptions& options)
    : is_asg_(options.criterion == "asg"), repetitions_(options.repetitions) {
  if (!is_asg_ && options.criterion != "ctc")
    Fail("--criterion must be ctc or asg, not '{}'", options.criterion);
  if (repetitions_ < 0 || repetitions_ > kMostRepetitions)
    Fail("--replabel must be from 0 to {}", kMostRepetitions);
  if (is_asg_ && repetitions_ == 0) Fail("ASG cannot write a letter twice without --replabel=1 or more");
  if (tokens.empty()) Fail("the alphabet has no tokens");
  for (const std::vector<std::string>& spellings : tokens) {
    for (const std::string& spelling : spellings) {
      const std::string token = ComposeAccents(spelling);
      if (!labels_.emplace(token, num_tokens()).second) Fail("the token '{}' is listed twice", token);
      longest_token_ = std::max(longest_token_, token.size());
    }
    tokens_.push_back(ComposeAccents(spellings.at(0)));
  }
  const auto named = [&](const std::string& token, const char* option) {
    // A space cannot be an option's value, so its name will do.
    const int label = token == "|" && Find(token) < 0 ? Find(" ") : Find(token);
    if (label < 0) Fail("--{}={} is not one of the tokens", option, token);
    return label;
  };
  separator_ = !options.separator.empty() ? named(options.separator, "wordseparator")
               : Find(" ") >= 0           ? Find(" ")
                                          : Find("|");
  if (!options.surround.empty()) surround_ = named(options.surround, "surround");
}

void Alphabet::AddLexicon(const std::string& file) {
  std::set<std::string> seen;
  ForEachLine(file, [&](const std::string& line) {
    const std::vector<std::string> fields = SplitWords(ComposeAccents(line));
    std::vector<int> spelling;
    for (const std::string& token : std::span(fields).subspan(1)) {
      const int label = token == "|" && Find(token) < 0 ? separator_ : Find(token);
      if (label < 0) Fail("'{}' is spelled with '{}', which is not one of the tokens", fields[0], token);
      if (label != separator_) spelling.push_back(label);
    }
    if (spelling.empty()) Fail("expected a word and its tokens, found {}", Excerpt(line));
    if (!seen.insert(fields[0]).second) return;
    std::vector<std::string> unknown;
    if (SpellByLetters(fields[0], &unknown) != spelling || !unknown.empty()) lexicon_[fields[0]] = spelling;
  });
  if (seen.empty()) Fail("the lexicon {} has no words", file);
}

int Alphabet::Find(const std::string& token) const {
  const auto entry = labels_.find(ComposeAccents(token));
  return entry == labels_.end() ? -1 : entry->second;
}

int Alphabet::RepeatsOf(int label) const {
  return label >= num_tokens() && label < num_tokens() + repetitions_ ? label - num_tokens() + 1 : 0;
}

std::string Alphabet::Name(int label) const {
  JEBENA_CHECK(label >= 0 && label < size());
  if (label == blank()) return "<blank>";
  if (label >= num_tokens()) return fmt::format("<{}>", RepeatsOf(label));
  if (tokens_[label] == " ") return labels_.contains("|") ? "<space>" : "|";
  return tokens_[label];
}

// Takes the longest token each time, since some are a letter and an accent that Unicode does not compose.
std::vector<int> Alphabet::SpellByLetters(const std::string& word, std::vector<std::string>* unknown) const {
  std::vector<int> spelling;
  for (std::string_view rest = word; !rest.empty();) {
    size_t size = std::min(longest_token_, rest.size());
    for (; size > 0; --size) {
      const auto entry = labels_.find(std::string(rest.substr(0, size)));
      if (entry == labels_.end()) continue;
      spelling.push_back(entry->second);
      break;
    }
    if (size == 0) {
      size = FirstCharacterSize(rest);
      if (unknown == nullptr)
        Fail("'{}' has the character '{}', which is not in the alphabet", word, rest.substr(0, size));
      unknown->emplace_back(rest.substr(0, size));
    }
    rest.remove_prefix(size);
  }
  return spelling;
}

std::vector<int> Alphabet::Spell(const std::string& word, std::vector<std::string>* unknown) const {
  const std::string composed = ComposeAccents(word);
  const auto entry = lexicon_.find(composed);
  return entry != lexicon_.end() ? entry->second : SpellByLetters(composed, unknown);
}

std::vector<int> Alphabet::Pack(std::span<const int> tokens) const {
  std::vector<int> labels;
  for (size_t i = 0; i < tokens.size();) {
    const int token = tokens[i++];
    int repeats = 0;
    for (; repeats < repetitions_ && i < tokens.size() && tokens[i] == token; ++i) ++repeats;
    labels.push_back(token);
    if (repeats > 0) labels.push_back(num_tokens() + repeats - 1);
  }
  return labels;
}

std::vector<int> Alphabet::Target(const std::vector<std::string>& text) const {
  const std::vector<std::string> words = InScanOrder(text, order_);
  std::vector<int> tokens;
  if (surround_ >= 0) tokens.push_back(surround_);
  for (const std::string& word : words) {
    if (&word != words.data() && separator_ >= 0) tokens.push_back(separator_);
    const std::vector<int> spelling = Spell(word);
    tokens.insert(tokens.end(), spelling.begin(), spelling.end());
  }
  if (surround_ >= 0 && !words.empty()) tokens.push_back(surround_);
  // ASG has no blank to fill silence with.
  if (tokens.empty() && is_asg_ && separator_ >= 0) tokens.push_back(separator_);
  return Pack(tokens);
}

int Alphabet::FramesNeeded(std::span<const int> target) const { return std::max(CtcFramesNeeded(target), 1); }

std::vector<int> Alphabet::Tokens(std::span<const int> labels) const {
  std::vector<int> tokens;
  int repeatable = -1;
  for (const int label : labels) {
    JEBENA_CHECK(label >= 0 && label < size());
    if (label == blank()) continue;
    if (label >= num_tokens()) {
      if (repeatable >= 0 && repeatable != separator_)
        tokens.insert(tokens.end(), RepeatsOf(label), repeatable);
      repeatable = -1;
      continue;
    }
    if (label != separator_ || (!tokens.empty() && tokens.back() != separator_)) tokens.push_back(label);
    repeatable = label;
  }
  if (surround_ != separator_) {
    if (!tokens.empty() && tokens.back() == surround_) tokens.pop_back();
    if (!tokens.empty() && tokens.front() == surround_) tokens.erase(tokens.begin());
    if (!tokens.empty() && tokens.front() == separator_) tokens.erase(tokens.begin());
  }
  if (!tokens.empty() && tokens.back() == separator_) tokens.pop_back();
  return tokens;
}

std::vector<std::string> Alphabet::Words(std::span<const int> labels) const {
  std::string text;
  for (const int token : Tokens(labels)) text += token == separator_ ? " " : tokens_[token];
  return SplitWords(ComposeAccents(text));
}

Alphabet Alphabet::Read(Reader& in) {
  in.Expect("<Criterion>");
  const std::string criterion = in.Token();
  in.Expect("<Repetitions>");
  const int repetitions = in.Int();
  in.Expect("<Tokens>");
  TokenList tokens;
  for (const std::string& line : ReadLineList(in)) {
    if (line.empty()) Fail("a token is empty");
    tokens.push_back(Split(line, "\t"));
  }
  Alphabet alphabet(tokens,
                    {.criterion = criterion, .separator = "", .repetitions = repetitions, .surround = ""});

  const auto checked = [&](int label, int least) {
    if (label < least || label >= alphabet.num_tokens()) Fail("there is no token {}", label);
    return label;
  };
  in.Expect("<Separator>");
  alphabet.separator_ = checked(in.Int(), -1);
  in.Expect("<Surround>");
  alphabet.surround_ = checked(in.Int(), -1);
  in.Expect("<Lexicon>");
  for (const std::string& line : ReadLineList(in)) {
    const auto [word, labels] = SplitFirstWord(line);
    for (const int label : ParseIntList(labels)) alphabet.lexicon_[word].push_back(checked(label, 0));
  }
  return alphabet;
}

void Alphabet::Write(Writer& out) const {
  std::vector<std::string> lines = tokens_;
  for (const auto& [spelling, label] : labels_) {
    if (spelling != tokens_[label]) lines[label] += "\t" + spelling;
  }
  out.Token("<Criterion>").Token(is_asg_ ? "asg" : "ctc").Token("<Repetitions>").Int(repetitions_);
  WriteLineList(out.Token("<Tokens>"), lines);
  out.Token("<Separator>").Int(separator_).Token("<Surround>").Int(surround_);
  lines.clear();
  for (const auto& [word, spelling] : lexicon_) lines.push_back(word + " " + Join(spelling, ","));
  WriteLineList(out.Token("<Lexicon>"), lines);
}

std::string Alphabet::ToString() const {
  std::string text = is_asg_ ? "asg:" : "ctc:";
  for (int label = 0; label < size(); ++label) text += " " + Name(label);
  if (separator_ >= 0) text += ", separator " + Name(separator_);
  if (surround_ >= 0) text += ", surround " + Name(surround_);
  if (order_ != LineOrder::kAsLabelled) text += fmt::format(", direction {}", NameOf(order_));
  if (!lexicon_.empty()) text += fmt::format(", {} words not spelled by their letters", lexicon_.size());
  return text;
}

TokenList ReadAlphabetFile(const std::string& file) {
  TokenList tokens;
  std::set<std::string> seen;
  ForEachUntrimmedLine(file, [&](const std::string& line, int64_t) {
    if (line.empty() || line.starts_with('#')) return;
    // No word holds white space, so any around a token is a slip.
    const std::string token(Trim(line));
    if (SplitWords(token).size() > 1) Fail("expected one token, found {}", Excerpt(line));
    if (token.empty() && seen.contains(" ")) return;
    AddTokens({token.empty() ? " " : token == "\\#" ? "#" : token}, seen, tokens);
  });
  if (tokens.empty()) Fail("{} has no tokens", file);
  return tokens;
}

std::string FormatAlphabetFile(const std::vector<std::string>& tokens) {
  std::string text = "# A token on each line. The line with one space is the word separator.\n";
  for (const std::string& token : tokens) text += (token == "#" ? "\\#" : token) + "\n";
  return text;
}

TokenList ReadTokensFile(const std::string& file) {
  TokenList tokens;
  std::set<std::string> seen;
  ForEachLine(file, [&](const std::string& line) { AddTokens(SplitWords(line), seen, tokens); });
  if (tokens.empty()) Fail("{} has no tokens", file);
  return tokens;
}

}  // namespace jebena
