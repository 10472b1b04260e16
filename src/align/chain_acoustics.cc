#include <set>

#include "align/acoustics.h"
#include "base/files.h"
#include "base/phone_places.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/word_pieces.h"
#include "bundle/chain_scorer.h"
#include "data/sentences.h"
#include "hmm/context_dependency.h"
#include "table/codec.h"
#include "wfst/symbol_table.h"

namespace jebena {
namespace {

class ChainAcoustics final : public Acoustics {
 public:
  ChainAcoustics(const BundleFolder& bundle, Device& device)
      : scorer_(ChainParts::Read(bundle), device),
        tree_(ReadObject<ContextDependency>(bundle.File(kTreeFile).name())),
        phones_(SymbolTable::FromFile(bundle.File(kPhonesFile).name())),
        pause_(phones_.Number(std::string(Trim(ReadFile(bundle.File(kPauseFile).name()))))) {
    if (tree_.num_pdfs() != scorer_.transitions()->num_pdfs())
      Fail("the tree of {} is not its model's", bundle.path);
    size_t entries = 0, spelled = 0;
    ForEachLexiconEntry(bundle, phones_, [&](const std::string& word, Symbols phones) {
      ++entries;
      std::string letters;
      for (const int phone : phones) letters += Name(phone);
      spelled += letters == WithoutMark(word) ? 1 : 0;
      // Those stand for any sound.
      if (!IsTag(word)) (*lexicon_)[FoldCase(word)].push_back(std::move(phones));
    });
    spells_ = 2 * spelled > entries;
  }

  ChainAcoustics(const ChainAcoustics& other, Device& device)
      : scorer_(other.scorer_, device),
        tree_(other.tree_),
        phones_(other.phones_),
        pause_(other.pause_),
        lexicon_(other.lexicon_),
        spells_(other.spells_) {}

  std::unique_ptr<Acoustics> Twin(Device& device) const override {
    return std::make_unique<ChainAcoustics>(*this, device);
  }
  int rate() const override { return scorer_.rate(); }
  double frame_seconds() const override { return scorer_.frame_seconds(); }
  void BeginRecording() override { scorer_.BeginRecording(); }
  Matrix Scores(std::vector<float> piece) override { return scorer_.Scores(std::move(piece)); }
  const char* kind() const override { return spells_ ? "letters" : "phones"; }
  std::string Name(int symbol) const override { return PlainPhone(phones_.Symbol(symbol)); }

  SoundSet Sounds() const override {
    std::set<Sound> sounds;
    const TransitionModel& model = *scorer_.transitions();
    for (int state = 1; state <= model.num_states(); ++state) {
      const TransitionModel::Tuple& tuple = model.TupleOf(state);
      if (tuple.hmm_state > 0) Fail("only a chain model whose phones have one state can align");
      sounds.insert({tuple.forward_pdf, tuple.self_loop_pdf, tuple.phone == pause_ ? Sound::kPause : 0});
    }
    return {{sounds.begin(), sounds.end()}};
  }

  std::vector<Symbols> Pronounce(const std::string& word) const override {
    if (Symbols letters = spells_ ? Spelled(word) : Symbols(); !letters.empty()) return {std::move(letters)};
    const auto entry = lexicon_->find(FoldCase(word));
    return entry == lexicon_->end() ? std::vector<Symbols>() : entry->second;
  }

  std::vector<Sound> SoundsOf(int before, const Symbols& word, int after) const override {
    Symbols phones = {before};
    std::ranges::copy(word, std::back_inserter(phones));
    phones.push_back(after);
    std::ranges::replace(phones, Sound::kPause, pause_);
    std::vector<Sound> sounds;
    for (int i = 1; const int symbol : word) {
      const HmmState& state = scorer_.transitions()->topology().HmmOf(phones[i])[0];
      const std::vector<int> window =
          ContextWindow(phones, i++, tree_.context_width(), tree_.central_position());
      sounds.push_back(
          {tree_.Pdf(window, state.forward_class), tree_.Pdf(window, state.self_loop_class), symbol});
    }
    return sounds;
  }

  std::vector<Sound> Pauses(int before, int after) const override {
    return SoundsOf(before, {Sound::kPause}, after);
  }

 private:
  // Empty if a letter is no phone.
  Symbols Spelled(const std::string& word) const {
    const std::vector<std::string> letters = WholeLetters(word);
    Symbols phones;
    for (const std::string& letter : letters) {
      const std::string name = IsOrdinaryLetter(letter) ? letter : CodePoints(letter);
      const char* place = PlaceSuffix(phones.empty(), phones.size() + 1 == letters.size());
      const std::optional<int> phone =
          phones_.Find(name + place) ? phones_.Find(name + place) : phones_.Find(name);
      if (!phone) return {};
      phones.push_back(*phone);
    }
    return phones;
  }

  ChainScorer scorer_;
  ContextDependency tree_;
  SymbolTable phones_;
  int pause_;
  using Lexicon = std::unordered_map<std::string, std::vector<Symbols>>;
  std::shared_ptr<Lexicon> lexicon_ = std::make_shared<Lexicon>();
  bool spells_;  // Its phones are letters, so it needs no lexicon.
};

}  // namespace

std::unique_ptr<Acoustics> OpenChainAcoustics(const BundleFolder& bundle, Device& device) {
  for (const char* file : {kTreeFile, kLexiconFile, kPhonesFile, kPauseFile}) {
    if (!bundle.Has(file))
      Fail("{} has no {}, which aligning needs; export the model again", bundle.path, file);
  }
  return std::make_unique<ChainAcoustics>(bundle, device);
}

}  // namespace jebena
