#include "bundle/chain_decoder.h"

#include "base/files.h"
#include "base/word_pieces.h"
#include "decoder/align_words.h"
#include "decoder/bayes_risk.h"
#include "decoder/determinize_lattice.h"
#include "decoder/join_pieces.h"
#include "decoder/lattice_generator.h"
#include "decoder/lattice_ops.h"
#include "decoder/rescore.h"
#include "lm/const_arpa.h"
#include "lm/fst_scorer.h"
#include "wfst/fst_io.h"
#include "wfst/symbol_table.h"

namespace jebena {

struct ChainDecoder::Model {
  Model(const ChainParts& parts, std::shared_ptr<const TransitionModel> hmms, double frame_seconds)
      : settings(parts.search),
        frame_seconds(frame_seconds),
        transitions(std::move(hmms)),
        words(SymbolTable::FromFile(parts.graph + "/words.txt")) {
    if (!(settings.lm_weight > 0)) Fail("the LM weight must be positive");
    if (parts.graph_is_in_two) {
      factors = std::make_shared<GraphFactors>(SearchGraph(parts.graph + "/HCL.fst", *transitions),
                                               ReadFst(parts.graph + "/G.fst"));
    } else {
      whole.emplace(parts.graph + "/HCLG.fst", *transitions);
    }
    if (const std::string file = parts.graph + "/phones/word_boundary.int"; FileExists(file))
      aligner.emplace(*transitions, file);
    if (parts.large_lm.empty()) return;
    small_lm.emplace(ReadFst(parts.small_lm));
    large_lm.emplace(parts.large_lm);
  }

  ChainSearch settings;
  double frame_seconds;
  std::shared_ptr<const TransitionModel> transitions;
  SymbolTable words;
  bool has_pieces = HasPieces(words);
  // One of the two.
  std::optional<SearchGraph> whole;
  std::shared_ptr<const GraphFactors> factors;
  std::optional<WordAligner> aligner;
  std::optional<WordAcceptor> small_lm;
  std::optional<ConstArpa> large_lm;
};

ChainDecoder::ChainDecoder(const ChainParts& parts, std::shared_ptr<const TransitionModel> transitions,
                           double frame_seconds)
    : ChainDecoder(std::make_shared<Model>(parts, std::move(transitions), frame_seconds)) {}

ChainDecoder::ChainDecoder(std::shared_ptr<const Model> model)
    : model_(std::move(model)), search_(model_->settings.beams) {
  if (model_->factors) composed_.emplace(model_->factors);
}

void ChainDecoder::Begin() {
  composed_ ? search_.Begin(*composed_) : search_.Begin(*model_->whole);
  frames_ = 0;
  has_path_ = false;
}

void ChainDecoder::Advance(ConstMatrixView scores) {
  if (scores.empty()) return;
  MatrixScorer scorer(scores);
  has_path_ = search_.Advance(scorer);
  frames_ += scores.rows();
}

// Phones that do not mark the ends of words leave only a long phone to tell a pause by.
LiveSearch::Guess ChainDecoder::BestSoFar() const {
  if (!has_path_) return {{}, INT32_MAX};
  std::vector<std::string> pieces;
  int pause = 0;
  for (const BeamSearch::Step& step : search_.BestPath()) {
    const SearchGraph::Arc& arc = *step.arc;
    if (arc.word != kEpsilon) pieces.push_back(model_->words.Symbol(arc.word));
    if (arc.transition == kEpsilon) continue;
    const bool is_pause = model_->aligner ? model_->aligner->IsBetweenWords(arc.transition)
                                          : model_->transitions->IsSelfLoop(arc.transition);
    pause = is_pause ? pause + 1 : 0;
  }
  std::erase(pieces, kNothingWord);
  return {JoinPieces(pieces), pause};
}

std::vector<int> ChainDecoder::PhonesSoFar() const {
  return has_path_ ? search_.BestPhones(*model_->transitions) : std::vector<int>();
}

std::vector<RecognizedWord> ChainDecoder::Finish() {
  if (!has_path_ || search_.Finish() == BeamSearch::Outcome::kNoPath) return {};
  std::vector<RecognizedWord> words;
  SymbolTable joined;
  for (const TimedWord& word : BestWords(WordLattice(), joined)) {
    words.push_back({(model_->has_pieces ? joined : model_->words).Symbol(word.word),
                     model_->frame_seconds * word.begin, model_->frame_seconds * word.end, word.confidence});
  }
  std::erase_if(words, [](const RecognizedWord& word) { return word.text == kNothingWord; });
  return words;
}

CompactLattice ChainDecoder::WordLattice() {
  const LatticeGeneratorOptions limits;
  CompactLattice lattice = DeterminizeWords(search_.MakeLattice(), model_->settings.beams.lattice_beam,
                                            limits.max_mem, int64_t{limits.max_arcs_per_frame} * frames_)
                               .lattice;
  if (!model_->large_lm) return lattice;
  FstScorer small(*model_->small_lm);
  ConstArpaScorer large(*model_->large_lm);
  CompactLattice rescored = Rescore(Rescore(lattice, small, -1), large, 1);
  // The two models may allow no path of an utterance that was cut off.
  return rescored.start == kNoState ? lattice : rescored;
}

std::vector<TimedWord> ChainDecoder::BestWords(CompactLattice lattice, SymbolTable& joined) const {
  const ChainSearch& settings = model_->settings;
  Scale(lattice,
        {.acoustic = ChainSearch::kLevelWeight / settings.lm_weight / settings.beams.acoustic_scale});
  AddWordPenalty(lattice, settings.word_penalty);
  // Taken before anything reorders the arcs, so that homophones of equal cost fall as in a recipe's scoring.
  CompactLattice path = BestPath(lattice);
  // Pieces combine into far more words than the confidences need.
  const float beam = settings.beams.lattice_beam / (model_->has_pieces ? 2.0F : 1.0F);
  Prune(lattice, beam);
  if (model_->has_pieces) {
    path = JoinPieces(std::move(path), model_->words, joined);
    lattice = JoinPieces(std::move(lattice), model_->words, joined);
    Prune(lattice, beam);
  }
  const std::vector<int> best = ContentsOf(path).words;
  if (model_->aligner) lattice = model_->aligner->Align(std::move(lattice)).lattice;
  return MinimizeBayesRisk(std::move(lattice), {.improve = settings.decode_mbr}, &best).words;
}

}  // namespace jebena
