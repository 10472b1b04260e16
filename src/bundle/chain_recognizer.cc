#include "bundle/chain_recognizer.h"

#include "base/files.h"
#include "bundle/chain_scorer.h"
#include "bundle/pieces.h"
#include "decoder/align_words.h"
#include "decoder/bayes_risk.h"
#include "decoder/determinize_lattice.h"
#include "decoder/join_pieces.h"
#include "decoder/lattice_generator.h"
#include "decoder/lattice_ops.h"
#include "wfst/symbol_table.h"

namespace jebena {
namespace {

class ChainRecognizer final : public Recognizer {
 public:
  ChainRecognizer(const ChainParts& parts, Device& device) : parts_(parts), acoustics_(parts, device) {
    if (!(parts.search.lm_weight > 0)) Fail("the LM weight must be positive");
    if (const std::string file = parts.graph + "/phones/word_boundary.int"; FileExists(file))
      aligner_.emplace(acoustics_.transitions(), file);
  }

  Transcript Transcribe(const std::string& file) override {
    acoustics_.BeginRecording();
    return TranscribeInPieces(file, acoustics_.rate(),
                              [&](std::vector<float> piece) { return Recognize(std::move(piece)); });
  }

 private:
  std::vector<RecognizedWord> Recognize(std::vector<float> signal) {
    const Matrix scores = acoustics_.Scores(std::move(signal));
    if (scores.empty()) return {};
    MatrixScorer scorer(scores);
    if (search_.Run(graph_, scorer) == BeamSearch::Outcome::kNoPath) return {};

    const double frame_seconds = acoustics_.frame_seconds();
    std::vector<RecognizedWord> words;
    SymbolTable joined;
    for (const TimedWord& word : BestWords(scores.rows(), joined)) {
      words.push_back({(has_pieces_ ? joined : symbols_).Symbol(word.word), frame_seconds * word.begin,
                       frame_seconds * word.end, word.confidence});
    }
    std::erase_if(words, [](const RecognizedWord& word) { return word.text == kNothingWord; });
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
  ChainScorer acoustics_;
  SearchGraph graph_{parts_.graph + "/HCLG.fst", acoustics_.transitions()};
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
