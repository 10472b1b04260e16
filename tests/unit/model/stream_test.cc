#include "device/cpu/cpu_device.h"
#include "model/looped_stream.h"
#include "model/score_stream.h"
#include "model/xconfig.h"
#include "support/networks.h"

namespace jebena {
namespace {

constexpr int kStreamedFeatures = 6, kIvectorDim = 3, kIvectorPeriod = 10;

Network NetworkForStream(const std::string& layers) {
  const ScratchFolder folder;
  const std::string text =
      fmt::format("input name=ivector dim={}\ninput name=input dim={}\n{}\noutput name=output\n", kIvectorDim,
                  kStreamedFeatures, layers);
  Network network;
  network.AddConfigText(ExpandXconfig(folder.Put("xconfig", text)).final_config, 1);
  return network;
}

// Returns the most frames by which the output lagged, before the end.
int ExpectSameInBlocks(Network network, const InferenceOptions& options) {
  CpuDevice device(1);
  Inference inference(device, std::move(network), {}, options);
  EXPECT_TRUE(ScoreStream::CanFollow(inference));
  Random random(1, "blocks");
  int lag = 0;
  for (const int frames : {1, 2, 31, 260}) {
    const Matrix features = GaussianMatrix(frames, kStreamedFeatures, random);
    const Matrix ivectors = GaussianMatrix((frames - 1) / kIvectorPeriod + 1, kIvectorDim, random);
    const Matrix whole = inference.ComputeWith(features, ivectors);
    for (const int longest : {1, 7, 400}) {
      ScoreStream stream(inference);
      RowQueue scores;
      for (int done = 0, rows = 0; done < frames;) {
        const int count = std::min<int>(random.Between(0, longest), frames - done);
        const int due =
            options.ivectors_from_caller ? (done + count + kIvectorPeriod - 1) / kIvectorPeriod : 0;
        scores.Append(stream.Feed(features.Rows(done, count), ivectors.Rows(rows, due - rows), false));
        done += count, rows = due;
        if (frames == 260) lag = std::max(lag, done - scores.end() * frames / whole.rows());
      }
      scores.Append(stream.Feed({}, {}, true));
      EXPECT_EQ(scores.end(), whole.rows());
      if (!whole.empty()) {
        EXPECT_LT(MaxDifference(scores.All(), whole), 1e-4) << frames << " frames, in blocks of " << longest;
      }
    }
  }
  return lag;
}

TEST(ScoreStream, FollowsNetworksOverWholeSequences) {
  for (const auto& [layers, lag] : std::vector<std::pair<std::string, int>>{
           {"dense-layer name=a dim=9 input=Append(-3,0,2) activation=relu\nlstm-layer name=b dim=20 "
            "layer-norm=true",
            2},
           {"conv-layer name=a dim=8 kernel=5 stride=2 padding=2 activation=glu\npool-layer name=b kernel=2\n"
            "conv-layer name=c dim=4 kernel=3 dilation=2 padding=0 weight-norm=true",
            24},
           {"conv-layer name=a dim=32 kernel=1\nconv-layer name=b dim=32 kernel=12 padding=exact", 5},
           {"dense-layer name=a dim=16\nconformer-layer name=b chunk=8 past-chunks=2 kernel=5\n"
            "conformer-layer name=c chunk=4 heads=2",
            7},
           {"dense-layer name=a dim=8\nself-attention-layer name=b chunk=1 heads=2", 0}}) {
    SCOPED_TRACE(layers);
    EXPECT_LE(ExpectSameInBlocks(NetworkForStream(layers), {.whole_sequences = true}), lag);
  }
}

TEST(ScoreStream, GivesAChainModelsFrameOnceItsContextHasCome) {
  for (const int step : {1, 3})
    EXPECT_LE(ExpectSameInBlocks(NetworkFrom(SmallTdnnfConfig(5)), {.frame_subsampling_factor = step}),
              5 + step);
  EXPECT_LE(ExpectSameInBlocks(NetworkForStream("conv-layer name=a dim=8 kernel=3 stride=3 padding=1\n"
                                                "dense-layer name=b dim=4 input=Append(-2,1)"),
                               {.frame_subsampling_factor = 3}),
            7);
}

TEST(ScoreStream, KeepsTheChunksThatShow) {
  ExpectSameInBlocks(
      NetworkForStream("dense-layer name=a dim=8 input=Append(-4,0,5,ReplaceIndex(ivector,t,0))"),
      {.frame_subsampling_factor = 3, .online_ivector_period = kIvectorPeriod, .ivectors_from_caller = true});
  ExpectSameInBlocks(
      NetworkForStream("dense-layer name=a dim=8 input=Append(-1,1)\nconformer-layer name=b kernel=3"),
      {.frame_subsampling_factor = 3, .frames_per_chunk = 30, .extra = {9, 6}});
  ExpectSameInBlocks(NetworkForStream("conv-layer name=a dim=8 kernel=5 stride=3"),
                     {.frame_subsampling_factor = 3});
}

TEST(LoopedStream, ChangesTheIvectorAtMultiplesOfTheChunk) {
  CpuDevice device(1);
  Inference inference(device,
                      NetworkForStream("no-op-component name=a input=Append(2,ReplaceIndex(ivector,t,0))"),
                      {}, {.frames_per_chunk = 5, .online_ivector_period = 1, .ivectors_from_caller = true});
  Random random(1, "looped");
  const Matrix features = GaussianMatrix(17, kStreamedFeatures, random);
  const Matrix scores = LoopedStream(inference).Feed(
      features, true, [](int frame) { return std::vector<float>(kIvectorDim, static_cast<float>(frame)); });
  ASSERT_EQ(scores.rows(), 17);
  // The first chunk's input ends with frame 6, and so has the beginnings of two i-vectors.
  for (int t = 0; t < 17; ++t) {
    EXPECT_EQ(scores(t, 0), features(std::min(t + 2, 16), 0));
    EXPECT_EQ(scores(t, kStreamedFeatures), t < 10 ? 6 : t < 15 ? 11 : 16);
  }
}

TEST(ScoreStream, KnowsWhatNeedsTheEnd) {
  CpuDevice device(1);
  for (const char* layer :
       {"lstm-layer name=a dim=4 bidirectional=true", "self-attention-layer name=a heads=1",
        "group-norm-layer name=a", "conv-layer name=a dim=4 kernel=4 stride=2"})
    EXPECT_FALSE(
        ScoreStream::CanFollow(Inference(device, NetworkForStream(layer), {}, {.whole_sequences = true})))
        << layer;
}

}  // namespace
}  // namespace jebena
