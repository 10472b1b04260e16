#include "bundle/chain_recognizer.h"

#include "base/files.h"
#include "bundle/pieces.h"
#include "decoder/align_words.h"
#include "decoder/bayes_risk.h"
#include "decoder/determinize_lattice.h"
#include "decoder/join_pieces.h"
#include "decoder/lattice_generator.h"
#include "decoder/lattice_ops.h"
#include "model/inference.h"
#include "wfst/symbol_table.h"

namespace jebena {
namespace {

InferenceOptions InferenceOf(const ChainParts& parts) {
  return {.frame_subsampling_factor = parts.search.frame_subsampling_factor,
          .frames_per_chunk = parts.search.frames_per_chunk,
          .extra = {parts.search.extra_left_context, parts.search.extra_right_context},
          .online_ivector_period = parts.ivectors ? parts.ivectors->period : 0,
          .ivectors_from_caller = parts.ivectors.has_value()};
}

class ChainRecognizer final : public Recognizer {
 public:
  ChainRecognizer(const ChainParts& parts, Device& device)
      : parts_(parts), network_(device, std::move(model_.network), model_.priors, InferenceOf(parts)) {
    if (!(parts.search.lm_weight > 0)) Fail("the LM weight must be positive");
    if (parts.ivectors) ivectors_.emplace(*parts.ivectors);
    if (const std::string file = parts.graph + "/phones/word_boundary.int"; FileExists(file))
      aligner_.emplace(*model_.transitions, file);
  }

  // A recording is taken for one speaker, whose i-vector goes on from piece to piece.
  Transcript Transcribe(const std::string& file) override {
    if (ivectors_) ivectors_->ForgetSpeaker();
    const int rate = static_cast<int>(std::lround(parts_.features.mel.frames.sample_frequency));
    return TranscribeInPieces(file, rate,
                              [&](std::vector<float> piece) { return Recognize(std::move(piece)); });
  }

 private:
  std::vector<RecognizedWord> Recognize(std::vector<float> signal) {
    Matrix features = extractor_.Compute(std::move(signal), "");
    if (features.empty()) return {};
    if (parts_.features.subtract_mean) SubtractMean(features);
    const Matrix ivectors = ivectors_ ? ivectors_->Compute(features, {}, false) : Matrix();
    if (parts_.cmvn.means) {
      DoubleMatrix stats;
      AccumulateCmvn(features, {}, stats);
      ApplyCmvn(parts_.cmvn, stats, features);
    }

    const Matrix scores = network_.ComputeWith(features, ivectors);
    MatrixScorer scorer(scores);
    if (search_.Run(graph_, scorer) == BeamSearch::Outcome::kNoPath) return {};

    const double frame_seconds =
        1e-3 * parts_.features.mel.frames.frame_shift_ms * parts_.search.frame_subsampling_factor;
    std::vector<RecognizedWord> words;
    SymbolTable joined;
    for (const TimedWord& word : BestWords(scores.rows(), joined)) {
      words.push_back({(has_pieces_ ? joined : symbols_).Symbol(word.word), frame_seconds * word.begin,
                       frame_seconds * word.end, word.confidence});
    }
    return words;
  }

  // If the graph has word pieces, the words are numbered in `joined`.
  std::vector<TimedWord> BestWords(int64_t frames, SymbolTable& joined) {
    const ChainSearch& settings = parts_.search;
    const float beam = settings.beams.lattice_beam;
    const LatticeGeneratorOptions limits;
    CompactLattice lattice =
        DeterminizeWords(search_.MakeLattice(), beam, limits.max_mem, limits.max_arcs_per_frame * frames)
            .lattice;
    Scale(lattice,
          {.acoustic = ChainSearch::kLevelWeight / settings.lm_weight / settings.beams.acoustic_scale});
    AddWordPenalty(lattice, settings.word_penalty);
    // Taken before anything reorders the arcs, so that homophones of equal cost fall as in a recipe's
    // scoring.
    CompactLattice path = BestPath(lattice);
    // Pieces combine into far more words than the confidences need.
    const float narrower = has_pieces_ ? beam / 2 : beam;
    Prune(lattice, narrower);
    if (has_pieces_) {
      path = JoinPieces(std::move(path), symbols_, joined);
      lattice = JoinPieces(std::move(lattice), symbols_, joined);
      Prune(lattice, narrower);
    }
    const std::vector<int> best = ContentsOf(path).words;
    if (aligner_) lattice = aligner_->Align(std::move(lattice)).lattice;
    return MinimizeBayesRisk(std::move(lattice), {.improve = settings.decode_mbr}, &best).words;
  }

  ChainParts parts_;
  NnetModel model_ = ReadAcousticModel(parts_.model);
  MelExtractor extractor_{parts_.features.mel};
  std::optional<OnlineIvectorComputer> ivectors_;
  Inference network_;
  SearchGraph graph_{parts_.graph + "/HCLG.fst", *model_.transitions};
  BeamSearch search_{parts_.search.beams};
  std::optional<WordAligner> aligner_;
  SymbolTable symbols_ = SymbolTable::FromFile(parts_.graph + "/words.txt");
  bool has_pieces_ = HasPieces(symbols_);
};

}  // namespace

std::unique_ptr<Recognizer> OpenChainRecognizer(const ChainParts& parts, Device& device) {
  return std::make_unique<ChainRecognizer>(parts, device);
}

}  // namespace jebena
