#include "adapt/chain_lexicon.h"

#include <numeric>

#include "base/files.h"
#include "base/lines.h"
#include "base/phone_places.h"
#include "base/word_pieces.h"
#include "bundle/chain_parts.h"
#include "data/sentences.h"

namespace jebena {
namespace {

bool IsSpoken(const std::string& word) { return !IsTag(word) && !word.starts_with('!'); }

}  // namespace

ChainLexicon::ChainLexicon(const BundleFolder& bundle)
    : phones_(SymbolTable::FromFile(bundle.File(kPhonesFile).name())),
      words_(SymbolTable::FromFile(bundle.File("graph/words.txt").name())),
      pause_(phones_.Number(std::string(Trim(ReadFile(bundle.File(kPauseFile).name()))))) {
  ForEachLexiconEntry(bundle, phones_, [&](const std::string& word, std::vector<int> phones) {
    entries_[word].insert(std::move(phones));
  });
}

std::vector<std::string> ChainLexicon::Samples() const {
  std::vector<std::string> words;
  for (const auto& [word, ways] : entries_) words.push_back(word);
  return words;
}

std::optional<int> ChainLexicon::PhoneAt(const std::string& name, bool is_first, bool is_last) const {
  const std::optional<int> placed = phones_.Find(name + PlaceSuffix(is_first, is_last));
  return placed || name.starts_with('#') || name == "<eps>" || PlainPhone(name) != name ? placed
                                                                                        : phones_.Find(name);
}

const Pronouncer& ChainLexicon::pronouncer() {
  if (pronouncer_) return *pronouncer_;
  std::vector<std::pair<std::string, Phones>> examples;
  for (const auto& [word, ways] : entries_) {
    if (!IsSpoken(word)) continue;
    for (const std::vector<int>& way : ways) {
      Phones& names = examples.emplace_back(WithoutMark(word), Phones()).second;
      for (const int phone : way) names.push_back(PlainPhone(phones_.Symbol(phone)));
    }
  }
  Log("Learning from the lexicon's {} entries how words are said", examples.size());
  return pronouncer_.emplace(examples);
}

bool ChainLexicon::Learn(const std::string& word, const Phones& phones) {
  constexpr size_t kMostShown = 20;
  for (const Phones& names : phones.empty() ? pronouncer().Pronounce(word) : std::vector<Phones>{phones}) {
    std::vector<int> way;
    for (const std::string& name : names) {
      const std::optional<int> phone = PhoneAt(name, way.empty(), way.size() + 1 == names.size());
      if (!phone) Fail("the model has no phone {}; its {} lists them", Excerpt(name), kPhonesFile);
      way.push_back(*phone);
    }
    if (shown_++ < kMostShown) Log("{} is said as {}", word, Join(names, " "));
    entries_[word].insert(std::move(way));
    words_.Add(word);
  }
  return Has(word);
}

std::vector<LexiconEntry> ChainLexicon::AnyPhoneAs(int word, float cost) const {
  std::set<int> used, alone;
  for (const auto& [text, ways] : entries_) {
    if (IsSpoken(text)) used.insert(ways.begin()->begin(), ways.begin()->end());
  }
  for (const int phone : used)
    alone.insert(PhoneAt(PlainPhone(phones_.Symbol(phone)), true, true).value_or(phone));
  std::vector<LexiconEntry> entries;
  for (const int phone : alone) entries.push_back({word, {phone}, cost});
  return entries;
}

void ChainLexicon::AddWays(const std::string& word, int label, float cost,
                           std::vector<LexiconEntry>& lexicon) const {
  for (const std::vector<int>& way : entries_.at(word)) {
    const std::string& last = phones_.Symbol(way.back());
    lexicon.push_back(
        {label, way, cost, {}, !ContinuesWord(word), !last.ends_with("_B") && !last.ends_with("_I")});
  }
}

Fst ChainLexicon::AsFst(const Fst& grammar, std::vector<LexiconEntry> more,
                        std::vector<int>& disambig) const {
  std::set<int> wanted;
  for (const Fst::State& state : grammar.states) {
    for (const Arc& arc : state.arcs) wanted.insert(arc.output);
  }
  wanted.erase(kEpsilon);
  std::vector<LexiconEntry> lexicon = std::move(more);
  for (const auto& [word, ways] : entries_) {
    const int number = words_.Find(word).value_or(kEpsilon);
    if (wanted.contains(number)) AddWays(word, number, 0, lexicon);
  }
  // The first symbol is for the grammar, the last for the pause, and those between for the words.
  const std::vector<int> numbers = DisambiguationNumbers(lexicon);
  disambig.resize(std::ranges::max(numbers) + 2);
  std::iota(disambig.begin(), disambig.end(), phones_.Numbers().back() + 1);
  for (size_t i = 0; i < lexicon.size(); ++i) {
    if (numbers[i] > 0) lexicon[i].phones.push_back(disambig[numbers[i]]);
  }
  Fst fst = MakeLexiconFst(lexicon, {{pause_, disambig.back()}, 0.5});
  PassBetweenWords(fst, disambig[0], words_.Number("#0"));
  return fst;
}

void ChainLexicon::Write(BundleWriter& writer) const {
  std::string lines;
  for (const auto& [word, ways] : entries_) {
    for (const std::vector<int>& way : ways)
      lines += fmt::format("{0} {0} {1}\n", word, phones_.Sentence(way));
  }
  writer.Write(kLexiconFile, lines);
  writer.Write("graph/words.txt", words_.Text());
}

}  // namespace jebena
