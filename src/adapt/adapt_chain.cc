#include "adapt/adapt.h"
#include "adapt/chain_lexicon.h"
#include "base/memory.h"
#include "bundle/chain_parts.h"
#include "graph/compile.h"
#include "lm/grammar.h"
#include "wfst/fst_io.h"
#include "wfst/growth.h"

namespace jebena {
namespace {

// The rival of the phrases, which says nothing: any run of phones and of the phrases' own words. Without the
// phones, every sound would be taken for the nearest phrase. Without the words, a long phrase would save so
// much over spelling out its phones that it could afford a wrong word or two.
std::vector<LexiconEntry> OtherSpeech(const std::vector<Sentence>& phrases, ChainLexicon& lexicon) {
  // Chosen with tests/bench/phrases.py, on held-out AN4 and Dutch.
  constexpr float kCostOfAPhone = 3, kCostOfAWord = 2.5;
  const int nothing = lexicon.words().Number(kNothingWord);
  std::vector<LexiconEntry> ways = lexicon.AnyPhoneAs(nothing, kCostOfAPhone);
  std::set<std::string> words;
  for (const Sentence& phrase : phrases) words.insert(phrase.begin(), phrase.end());
  for (const std::string& word : words) lexicon.AddWays(word, nothing, kCostOfAWord, ways);
  return ways;
}

// Any number of the phrases, and of runs of other speech.
Fst PhraseGrammar(const std::vector<Sentence>& phrases, SymbolTable& words) {
  constexpr float kCostOfATurn = 10;
  Fst grammar;
  const int between = grammar.start = grammar.AddState(), in_other_speech = grammar.AddState();
  grammar.states[between].final_cost = 0;
  const int nothing = words.Add(kNothingWord), passage = words.Number("#0");
  grammar.AddArc(between, {nothing, nothing, kCostOfATurn, in_other_speech});
  grammar.AddArc(in_other_speech, {nothing, nothing, 0, in_other_speech});
  grammar.AddArc(in_other_speech, {passage, kEpsilon, 0, between});
  // As a tree, so that each run of inputs has one path.
  std::map<std::pair<int, int>, int> children;
  for (const Sentence& phrase : std::set(phrases.begin(), phrases.end())) {
    int state = between;
    for (const std::string& word : phrase) {
      const int label = words.Number(word);
      const auto [child, is_new] = children.try_emplace({state, label}, grammar.num_states());
      if (is_new) grammar.AddArc(state, {label, label, 0, grammar.AddState()});
      state = child->second;
    }
    grammar.AddArc(state, {passage, kEpsilon, kCostOfATurn, between});
  }
  return grammar;
}

}  // namespace

void AdaptChain(const BundleFolder& bundle, const AdaptOptions& options, BundleWriter& writer) {
  if (bundle.Has("graph/HCL.fst"))
    Fail("{} is one of Vosk's models, which come without their lexicons", bundle.path);
  for (const char* file : {kTreeFile, kLexiconFile, kPhonesFile, kPauseFile}) {
    if (!bundle.Has(file))
      Fail("{} has no {}, which a new graph needs; run utils/mkgraph.sh, and export the model again",
           bundle.path, file);
  }
  if (options.phrases.empty() && !bundle.Has(kGrammarFile))
    Fail(
        "{} has no {}; start from a bundle that was not made with --phrases, or run utils/mkgraph.sh and "
        "export the model again",
        bundle.path, kGrammarFile);
  ChainLexicon lexicon(bundle);
  SymbolTable& words = lexicon.words();
  const Wishes wishes(options, lexicon);
  Fst grammar;
  std::vector<LexiconEntry> other_speech;
  if (wishes.phrases.empty()) {
    const std::string file = bundle.File(kGrammarFile).name();
    NgramModel model =
        InContext(file, [&] { return ModelOfGrammar(ReadFst(file), words, words.Number("#0")); });
    grammar = MakeGrammar(Adapted(std::move(model), wishes, options), words, {.disambig_symbol = "#0"});
    WriteFst(writer.Add(kGrammarFile), grammar);
  } else {
    grammar = PhraseGrammar(wishes.phrases, words);
    other_speech = OtherSpeech(wishes.phrases, lexicon);
    // A phrase that begins well must not push its rival out of the beam.
    constexpr float kWideBeam = 100;
    ChainSearch search = ChainParts::Read(bundle).search;
    search.beams.beam = kWideBeam;
    search.lm_weight = ChainSearch::kLevelWeight, search.word_penalty = 0, search.decode_mbr = false;
    writer.Write("conf/search.conf", FormatOptions(search));
  }
  lexicon.Write(writer);

  LimitGraphMemory(FreeMemory());
  const auto tree = ReadObject<ContextDependency>(bundle.File(kTreeFile).name());
  const TransitionModel transitions = ReadTransitionModel(bundle.File("am/final.mdl").name());
  std::vector<int> disambig;
  Fst pronunciations = lexicon.AsFst(grammar, std::move(other_speech), disambig);
  const GraphCompiler compiler(tree, transitions, std::move(pronunciations), disambig, {1, 1});
  WriteFst(writer.Add("graph/HCLG.fst"), compiler.DecodingGraph(grammar), FstLayout::kConst);
}

}  // namespace jebena
