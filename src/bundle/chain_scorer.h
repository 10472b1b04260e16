// From audio to a chain model's scores.
#pragma once

#include "bundle/chain_parts.h"
#include "feat/frame_stream.h"
#include "model/looped_stream.h"
#include "model/score_stream.h"

namespace jebena {

class ChainScorer {
 public:
  ChainScorer(const ChainParts& parts, Device& device)
      : ChainScorer(parts, ReadAcousticModel(parts.model), device) {}
  // Shares the other's model, and may serve another thread.
  ChainScorer(const ChainScorer& other, Device& device);

  const std::shared_ptr<const TransitionModel>& transitions() const { return transitions_; }
  int rate() const;
  double frame_seconds() const;

  // A recording is taken for one speaker, whose i-vector goes on from piece to piece.
  void BeginRecording();
  // After a looped stream, if another of the same speaker follows.
  void EndUtterance();
  // A column for each pdf. A piece that is too short gives no rows.
  Matrix Scores(std::vector<float> signal);

  // Not if the features are normalised by their whole utterance.
  bool CanStream() const { return !parts_.features.subtract_mean && !parts_.cmvn.means; }
  // A piece that arrives in blocks. The scorer must outlive it.
  class Live {
   public:
    explicit Live(ChainScorer& scorer);
    // Only a looped model asks for the phones of the best path so far, which begins at that frame of the
    // scores.
    Matrix Feed(std::span<const float> samples, bool ends, int first_frame = 0,
                std::span<const int> phones = {});

   private:
    ChainScorer& scorer_;
    FrameStream features_;
    // One of the two.
    std::optional<ScoreStream> scores_;
    std::optional<LoopedStream> looped_;
    std::vector<int> silence_phones_;
  };
  bool is_looped() const { return parts_.search.looped; }

 private:
  ChainScorer(const ChainParts& parts, NnetModel model, Device& device);

  ChainParts parts_;
  std::shared_ptr<const TransitionModel> transitions_;
  MelExtractor extractor_{parts_.features.mel};
  std::optional<OnlineIvectorComputer> ivectors_;
  std::optional<OnlineCmvn> online_cmvn_;
  OnlineCmvn::Past past_;
  Inference network_;
};

}  // namespace jebena
