#include "bundle/chain_recognizer.h"

#include "bundle/chain_decoder.h"
#include "bundle/chain_scorer.h"
#include "bundle/pieces.h"
#include "bundle/stream.h"

namespace jebena {
namespace {

class LiveChainSearch final : public LiveSearch {
 public:
  LiveChainSearch(ChainScorer& scorer, ChainDecoder& decoder)
      : scorer_(scorer), scores_(scorer), decoder_(decoder) {
    scorer.BeginRecording();
    decoder.Begin();
  }

  double frame_seconds() const override { return scorer_.frame_seconds(); }
  size_t block_samples() const override { return scorer_.is_looped() ? scorer_.rate() / 5 : 0; }
  Matrix Scores(std::span<const float> samples, bool ends) override {
    return scores_.Feed(samples, ends, first_frame_,
                        scorer_.is_looped() ? decoder_.PhonesSoFar() : std::vector<int>());
  }
  void Advance(ConstMatrixView scores) override { decoder_.Advance(scores); }
  Guess BestSoFar() const override { return decoder_.BestSoFar(); }
  std::vector<RecognizedWord> Finish() override {
    std::vector<RecognizedWord> words = decoder_.Finish();
    first_frame_ += decoder_.frames();
    decoder_.Begin();
    return words;
  }

 private:
  const ChainScorer& scorer_;
  ChainScorer::Live scores_;
  ChainDecoder& decoder_;
  int first_frame_ = 0;  // Of the utterance.
};

class ChainRecognizer final : public Recognizer {
 public:
  ChainRecognizer(const ChainParts& parts, Device& device)
      : scorer_(parts, device), decoder_(parts, scorer_.transitions(), scorer_.frame_seconds()) {}
  ChainRecognizer(const ChainRecognizer& other, Device& device)
      : scorer_(other.scorer_, device), decoder_(other.decoder_) {}

  int rate() const override { return scorer_.rate(); }
  std::unique_ptr<Recognizer> Twin(Device& device) const override {
    return std::make_unique<ChainRecognizer>(*this, device);
  }
  std::unique_ptr<LiveSearch> Listen() override {
    return scorer_.CanStream() ? std::make_unique<LiveChainSearch>(scorer_, decoder_) : nullptr;
  }

  Transcript Transcribe(const Recording& audio) override {
    if (scorer_.is_looped() && scorer_.CanStream()) return TranscribeAsStream(*this, audio);
    scorer_.BeginRecording();
    return TranscribeInPieces(audio, rate(), [&](std::vector<float> piece) {
      decoder_.Begin();
      decoder_.Advance(scorer_.Scores(std::move(piece)));
      return decoder_.Finish();
    });
  }

 private:
  ChainScorer scorer_;
  ChainDecoder decoder_;
};

}  // namespace

std::unique_ptr<Recognizer> OpenChainRecognizer(const ChainParts& parts, Device& device) {
  return std::make_unique<ChainRecognizer>(parts, device);
}

}  // namespace jebena
