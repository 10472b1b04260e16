#include "graph/lang.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/folder_update.h"
#include "base/log.h"
#include "base/phone_places.h"
#include "base/text.h"
#include "base/word_pieces.h"
#include "graph/lexicon_fst.h"
#include "wfst/fst_io.h"
#include "wfst/symbol_table.h"

namespace jebena {
namespace {

using Names = std::vector<std::string>;

struct WordPosition {
  const char* suffix;
  const char* name;
};
// Only silence phones also occur outside words.
constexpr WordPosition kWordPositions[] = {
    {"", "nonword"}, {"_B", "begin"}, {"_E", "end"}, {"_I", "internal"}, {"_S", "singleton"}};

Names Flatten(const Dictionary::PhoneSets& sets) {
  Names names;
  for (const Names& set : sets) names.insert(names.end(), set.begin(), set.end());
  return names;
}

// Left to right, but in a silence the first state may skip ahead and the inner ones reach each other.
std::string TopologyEntry(const std::vector<int>& phones, int num_states, bool is_silence) {
  std::string text = fmt::format("<TopologyEntry>\n<ForPhones>\n{}\n</ForPhones>\n", Join(phones, " "));
  for (int state = 0; state < num_states; ++state) {
    text += fmt::format("<State> {0} <PdfClass> {0} ", state);
    if (is_silence && state + 1 < num_states) {
      const int first = state == 0 ? 0 : 1;
      for (int next = first; next < first + num_states - 1; ++next) {
        text += fmt::format("<Transition> {} {:.15g} ", next, 1.0 / (num_states - 1));
      }
    } else {
      text += fmt::format("<Transition> {} 0.75 <Transition> {} 0.25 ", state, state + 1);
    }
    text += "</State>\n";
  }
  return text + fmt::format("<State> {} </State>\n</TopologyEntry>\n", num_states);
}

class LangBuilder {
 public:
  LangBuilder(const Dictionary& dictionary, const LangOptions& options)
      : dictionary_(dictionary), options_(options) {
    phones_.Add("<eps>");
    silence_ = DeclarePhones(dictionary.silence_phones, true);
    nonsilence_ = DeclarePhones(dictionary.nonsilence_phones, false);
    words_.Add("<eps>");
    const bool has_pieces = std::ranges::any_of(dictionary.lexicon, ContinuesWord, &Pronunciation::word);
    if (has_pieces && dictionary.sentence_silence) Fail("word pieces cannot have probabilities of silence");
    const Names silences = Flatten(dictionary.silence_phones);
    for (const Pronunciation& entry : dictionary.lexicon) {
      AddEntry(entry, true);
      if (has_pieces && std::ranges::count(silences, entry.phones.back()) == 0) AddEntry(entry, false);
    }
  }

  void Build(const std::string& unknown_word) {
    const std::optional<int> unknown = words_.Find(unknown_word);
    if (unknown.value_or(kEpsilon) == kEpsilon) {
      Fail("the lexicon lacks {0}, the word for unknown words; add a line such as '{0} {1}'", unknown_word,
           dictionary_.optional_silence);
    }
    files_["oov.txt"] = unknown_word + "\n";
    files_["oov.int"] = fmt::format("{}\n", *unknown);
    files_["topo"] = "<Topology>\n" + TopologyEntry(Numbers(nonsilence_), options_.num_nonsil_states, false) +
                     TopologyEntry(Numbers(silence_), options_.num_sil_states, true) + "</Topology>\n";
    AddList("silence", silence_);
    AddList("context_indep", silence_);
    AddList("nonsilence", nonsilence_);
    AddList("optional_silence", {dictionary_.optional_silence});
    AddRoots();
    AddQuestions();
    AddAlignLexicon();
    AddLexiconFsts();
    files_["phones.txt"] = phones_.Text();
    files_["words.txt"] = words_.Text();
  }

  void Write(const std::string& folder) const {
    FolderFiles all(files_.begin(), files_.end());
    for (const char* name : {"phones/word_boundary.txt", "phones/word_boundary.int"}) all.try_emplace(name);
    for (const auto& [name, fst] : {std::pair{"L.fst", &plain_}, {"L_disambig.fst", &disambiguated_}}) {
      std::stringbuf bytes;
      Writer out(&bytes, true);
      WriteEmbeddedFst(out, *fst, FstLayout::kVector);
      all[name] = std::move(bytes).str();
    }
    const std::string words = folder + "/words.txt", grammar = folder + "/G.fst";
    const bool outdates_grammar =
        FileExists(grammar) && FileExists(words) && ReadFile(words) != files_.at("words.txt");
    if (outdates_grammar) all.try_emplace("G.fst");
    UpdateFolder(folder, all);
    if (outdates_grammar)
      Warn("The words have changed, so {} is among those; run format_lm.sh again", grammar);
  }

 private:
  Names DeclarePhones(const Dictionary::PhoneSets& sets, bool is_silence) {
    Names declared;
    const auto declare = [&](const std::string& phone, const std::string& name) {
      if (phones_.Find(name)) Fail("two phones would both be named {}; rename one", name);
      phones_.Add(name);
      variants_[phone].push_back(name);
      declared.push_back(name);
    };
    for (const std::string& phone : Flatten(sets)) {
      if (!options_.position_dependent_phones) {
        declare(phone, phone);
        continue;
      }
      for (const WordPosition& position : std::span(kWordPositions).subspan(is_silence ? 0 : 1)) {
        declare(phone, phone + position.suffix);
        AddLine("word_boundary", "", {declared.back()}, std::string(" ") + position.name);
      }
    }
    return declared;
  }

  void AddEntry(const Pronunciation& entry, bool ends_word) {
    const bool begins_word = !ContinuesWord(entry.word);
    Names phones = entry.phones;
    for (size_t i = 0; options_.position_dependent_phones && i < phones.size(); ++i)
      phones[i] += PlaceSuffix(begins_word && i == 0, ends_word && i + 1 == phones.size());
    const auto cost = static_cast<float>(0 - std::log(entry.probability));
    lexicon_.push_back(
        {words_.Add(entry.word), Numbers(phones), cost, entry.silence, begins_word, ends_word});
  }

  Names Variants(const Names& phones) const {
    Dictionary::PhoneSets sets;
    for (const std::string& phone : phones) sets.push_back(variants_.at(phone));
    return Flatten(sets);
  }

  std::vector<int> Numbers(const Names& phones) const {
    std::vector<int> numbers;
    for (const std::string& phone : phones) numbers.push_back(phones_.Number(phone));
    return numbers;
  }

  // To phones/NAME.txt, and with numbers to phones/NAME.int.
  void AddLine(const std::string& name, const std::string& before, const Names& phones,
               const std::string& after = "") {
    files_["phones/" + name + ".txt"] += before + Join(phones, " ") + after + "\n";
    files_["phones/" + name + ".int"] += before + Join(Numbers(phones), " ") + after + "\n";
  }

  void AddList(const std::string& name, const Names& phones) {
    for (const std::string& phone : phones) AddLine(name, "", {phone});
    files_["phones/" + name + ".csl"] = Join(Numbers(phones), ":") + "\n";
  }

  void AddRoots() {
    const auto add = [&](const char* kind, const Names& phones) {
      AddLine("sets", "", Variants(phones));
      AddLine("roots", kind, Variants(phones));
    };
    if (options_.share_silence_phones) {
      add("not-shared not-split ", Flatten(dictionary_.silence_phones));
    } else {
      for (const Names& set : dictionary_.silence_phones) add("shared split ", set);
    }
    for (const Names& set : dictionary_.nonsilence_phones) add("shared split ", set);
  }

  void AddQuestions() {
    files_["phones/extra_questions.txt"] = files_["phones/extra_questions.int"] = "";
    for (const Names& set : dictionary_.extra_questions) AddLine("extra_questions", "", Variants(set));
    if (!options_.position_dependent_phones) return;
    for (const bool is_silence : {false, true}) {
      for (const WordPosition& position : std::span(kWordPositions).subspan(is_silence ? 0 : 1)) {
        Names question = Flatten(is_silence ? dictionary_.silence_phones : dictionary_.nonsilence_phones);
        for (std::string& phone : question) phone += position.suffix;
        AddLine("extra_questions", "", question);
      }
    }
  }

  // Lines of "word word phones", which word alignment reads.
  void AddAlignLexicon() {
    std::vector<std::pair<std::string, std::string>> lines;
    const auto add = [&](int word, const std::vector<int>& phones) {
      lines.emplace_back(fmt::format("{0} {0} {1}\n", words_.Symbol(word), phones_.Sentence(phones)),
                         fmt::format("{0} {0} {1}\n", word, Join(phones, " ")));
    };
    if (options_.sil_prob > 0 || dictionary_.sentence_silence)
      add(kEpsilon, Numbers({dictionary_.optional_silence}));
    for (const LexiconEntry& entry : lexicon_) add(entry.word, entry.phones);
    std::ranges::sort(lines);
    for (const auto& [text, numbers] : lines) {
      files_["phones/align_lexicon.txt"] += text;
      files_["phones/align_lexicon.int"] += numbers;
    }
  }

  // #0 is for the grammar, the last symbol for the optional silence, and those between for the words.
  void AddLexiconFsts() {
    OptionalSilence silence = {{phones_.Number(dictionary_.optional_silence)}, options_.sil_prob};
    const auto make = [&] {
      const std::optional<SilenceHabits>& sentence = dictionary_.sentence_silence;
      return sentence ? MakeLexiconFst(lexicon_, silence.phones, *sentence)
                      : MakeLexiconFst(lexicon_, silence);
    };
    plain_ = make();

    const std::vector<int> numbers = DisambiguationNumbers(lexicon_);
    Names symbols(std::ranges::max(numbers) + 2);
    for (size_t n = 0; n < symbols.size(); ++n) phones_.Add(symbols[n] = fmt::format("#{}", n));
    AddList("disambig", symbols);
    for (size_t i = 0; i < lexicon_.size(); ++i) {
      if (numbers[i] > 0) lexicon_[i].phones.push_back(phones_.Number(symbols[numbers[i]]));
    }
    silence.phones.push_back(phones_.Number(symbols.back()));
    disambiguated_ = make();

    for (const char* word : {"#0", "<s>", "</s>"}) words_.Add(word);
    PassBetweenWords(disambiguated_, phones_.Number("#0"), words_.Number("#0"));
    files_["phones/wdisambig.txt"] = "#0\n";
    files_["phones/wdisambig_phones.int"] = fmt::format("{}\n", phones_.Number("#0"));
    files_["phones/wdisambig_words.int"] = fmt::format("{}\n", words_.Number("#0"));
  }

  const Dictionary& dictionary_;
  const LangOptions& options_;
  SymbolTable phones_, words_;
  std::map<std::string, Names> variants_;  // Of each phone of the dictionary, by position in the word.
  Names silence_, nonsilence_;
  std::vector<LexiconEntry> lexicon_;

  std::map<std::string, std::string> files_;
  Fst plain_, disambiguated_;
};

}  // namespace

void LangOptions::Register(Options& options) {
  options.Add("position-dependent-phones", &position_dependent_phones,
              "Give each phone variants for the beginning, end, inside and whole of a word");
  options.Add("share-silence-phones", &share_silence_phones, "Let all silence phones share their pdfs");
  options.Add("sil-prob", &sil_prob, "The probability of a silence at the start and after each word");
  options.Add("num-sil-states", &num_sil_states, "Emitting HMM states of a silence phone");
  options.Add("num-nonsil-states", &num_nonsil_states, "Emitting HMM states of any other phone");
}

void WriteLang(const Dictionary& dictionary, const std::string& unknown_word, const LangOptions& options,
               const std::string& folder) {
  if (!(options.sil_prob >= 0 && options.sil_prob < 1)) Fail("--sil-prob must be at least 0 and below 1");
  constexpr int kMostStates = 100;
  for (const int count : {options.num_sil_states, options.num_nonsil_states}) {
    if (count < 1 || count > kMostStates) Fail("a phone has 1 to {} states, not {}", kMostStates, count);
  }
  if (options.num_sil_states == 2) Fail("--num-sil-states must be 1, or 3 or more");
  LangBuilder builder(dictionary, options);
  builder.Build(unknown_word);
  builder.Write(folder);
}

}  // namespace jebena
