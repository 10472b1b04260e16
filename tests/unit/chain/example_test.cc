#include "chain/make_examples.h"
#include "chain/merge.h"
#include "chain/sampling.h"
#include "unit/chain/paths.h"

namespace jebena {
namespace {

// Chunks of 12 frames with contexts 2 and 3. A feature's value is its frame in the utterance.
std::vector<ChainExample> SmallExamples(bool compress = false) {
  Matrix features(36, 2);
  for (int t = 0; t < 36; ++t) features(t, 0) = features(t, 1) = t;
  const Matrix ivectors(36, 3);
  ExampleMaker maker({.num_frames = "12",
                      .frame_subsampling_factor = 3,
                      .left_context = 2,
                      .right_context = 3,
                      .compress = compress},
                     std::nullopt);
  std::vector<ChainExample> examples;
  maker.Add(
      {"u", features, SmallSupervision({{1, 9}, {2, 9}, {3, 9}, {1, 9}}, {2, 2, 3}), &ivectors, nullptr},
      [&](const std::string&, const ChainExample& example) { examples.push_back(example); });
  return examples;
}

TEST(ChainExamples, HoldTheirFramesAndRepeatTheEdges) {
  const std::vector<ChainExample> examples = SmallExamples();
  ASSERT_EQ(examples.size(), 3);
  for (int i = 0; i < 3; ++i) {
    examples[i].Check();
    examples[i].outputs[0].supervision.Check();
    const ExampleInput& input = *examples[i].FindInput("input");
    ASSERT_EQ(input.indexes.size(), 17);
    for (int r = 0; r < 17; ++r) {
      EXPECT_EQ(input.indexes[r].t, r - 2);
      EXPECT_EQ(input.features.ToMatrix()(r, 0), std::clamp(12 * i + r - 2, 0, 35));
    }
  }
}

TEST(ChainExamples, RoundTripAndSurviveDamage) {
  const ChainExample single = SmallExamples(true)[1], merged = MergeExamples(SmallExamples());
  for (const ChainExample& example : {single, merged}) {
    for (const bool binary : {true, false}) {
      const std::string bytes = Encoded(example, binary);
      EXPECT_EQ(Encoded(Decoded<ChainExample>(bytes, binary), binary), bytes);
    }
    ExpectSurvivesDamage(example, 600);
  }
}

TEST(ChainExamples, AreCheckedOnReading) {
  const auto refused = [](const std::string& message, auto spoil) {
    ChainExample example = SmallExamples()[0];
    spoil(example.outputs[0]);
    EXPECT_REFUSED(Decoded<ChainExample>(Encoded(example, true), true), message);
  };
  refused("from 1 to 1", [](ChainOutput& o) { o.supervision.label_dim = 1; });
  refused("4 frames, not 5", [](ChainOutput& o) { o.supervision.frames_per_sequence = 5; });
  refused("different lengths", [](ChainOutput& o) { o.supervision.fst.AddArc(1, {1, 1, 0, 0}); });
  refused("out of order", [](ChainOutput& o) { o.indexes[2].t = 7; });
  refused("3 derivative weights", [](ChainOutput& o) { o.deriv_weights.pop_back(); });
}

TEST(ChainExamples, ShiftInputsButNotIvectors) {
  for (const auto& [shift, output_shift] : IntPairs{{1, 0}, {2, 3}, {-1, 0}, {-2, -3}}) {
    ChainExample example = SmallExamples()[0];
    ShiftTimes(shift, example);
    EXPECT_EQ(example.FindInput("input")->indexes[0].t, shift - 2);
    EXPECT_EQ(example.FindInput("ivector")->indexes[0].t, 0);
    EXPECT_EQ(example.outputs[0].indexes[0].t, output_shift);
  }
}

TEST(ChainExamples, LoseContextOnRequest) {
  ChainExample example = SmallExamples()[1];
  EXPECT_REFUSED(LimitContext(3, -1, example), "only 2 to the left");
  LimitContext(1, 2, example);
  EXPECT_EQ(example.inputs[0].indexes.back().t, 11);
  EXPECT_EQ(example.inputs[0].features.ToMatrix()(0, 0), 11);
}

TEST(Merging, ConcatenatesPathsAndInterleavesWeights) {
  std::vector<ChainExample> examples = SmallExamples();
  examples.pop_back();
  examples[0].outputs[0].supervision.fst.states.back().final_cost = 0.5;
  examples[1].outputs[0].deriv_weights = {1, 2, 3, 4};
  const ChainExample merged = MergeExamples(examples);
  merged.Check();
  EXPECT_THAT(merged.outputs[0].deriv_weights, testing::ElementsAre(1, 1, 1, 2, 1, 3, 1, 4));
  EXPECT_EQ(merged.inputs[0].features.ToMatrix()(17, 0), 10);

  const PathCosts a = AllPaths(examples[0].outputs[0].supervision.fst);
  const PathCosts b = AllPaths(examples[1].outputs[0].supervision.fst);
  const PathCosts both = AllPaths(merged.outputs[0].supervision.fst);
  ASSERT_EQ(both.size(), a.size() * b.size());
  for (const auto& [labels, costs] : both) {
    EXPECT_NEAR(ProbabilityOf(costs),
                ProbabilityOf(a.at({labels.begin(), labels.begin() + 4})) *
                    ProbabilityOf(b.at({labels.begin() + 4, labels.end()})),
                1e-6);
  }
}

TEST(Merging, FollowsTheRulesAndCountsWhatIsLeft) {
  const ChainExample example = SmallExamples()[0];
  const auto sizes = [&](const MergeOptions& options) {
    std::vector<int> sizes;
    ExampleMerger merger(options, [&](const std::string&, ChainExample&& minibatch) {
      sizes.push_back(minibatch.outputs[0].supervision.num_sequences);
    });
    for (int i = 0; i < 11; ++i) merger.Add(example);
    merger.Finish();
    sizes.push_back(-merger.num_discarded());
    return sizes;
  };
  using testing::ElementsAre;
  EXPECT_THAT(sizes({"4"}), ElementsAre(4, 4, -3));
  EXPECT_THAT(sizes({"4,2"}), ElementsAre(4, 4, 2, -1));
  EXPECT_THAT(sizes({"1:8"}), ElementsAre(8, 3, 0));
  EXPECT_THAT(sizes({"5=2/20=6,3/100=1"}), ElementsAre(6, 3, -2));
  EXPECT_THAT(sizes({.minibatch_size = "4", .keep_remainder = true}), ElementsAre(4, 4, 3, 0));
  for (const char* bad : {"", "0", "4:2", "a", "4/8", "5=2/5=3", "5=", "1:2:3"}) {
    EXPECT_REFUSED(MinibatchRules{bad}, "--minibatch-size");
  }
}

TEST(Sampling, DependsOnKeysAndNotOnTheirOrder) {
  const ScratchFolder folder;
  const ChainExample example = SmallExamples()[0];
  const auto keys_after = [&](const std::string& keys, auto sample) {
    ExampleWriter input("ark:" + folder / "in");
    for (const char key : keys) input.Write({key}, example);
    input.Commit();
    ExampleReader reader("ark:" + folder / "in");
    ExampleWriter writer("ark:" + folder / "out");
    sample(reader, writer);
    writer.Commit();
    std::string result;
    for (const auto& entry : ExampleReader("ark:" + folder / "out")) result += entry.key;
    return result;
  };
  const std::string up = "abcdefghij", down = "jihgfedcba";
  const auto all = [](auto& in, auto& out) { ShuffleAll(in, 1, out); };
  const auto some = [](auto& in, auto& out) { WriteSubset(in, 4, 1, false, out); };
  const auto buffered = [](auto& in, auto& out) { ShuffleThroughBuffer(in, 3, 1, out); };
  EXPECT_EQ(keys_after(up, all), keys_after(down, all));
  EXPECT_EQ(keys_after(up, some), keys_after(down, some));
  EXPECT_EQ(keys_after(up, some).size(), 4);
  for (const std::string& shuffled : {keys_after(up, all), keys_after(up, buffered)}) {
    EXPECT_NE(shuffled, up);
    EXPECT_TRUE(std::ranges::is_permutation(shuffled, up));
  }
}

TEST(Chunks, StayInsideAndCoverNearlyAll) {
  for (const int overlap : {0, 30}) {
    const ChunkPlanner planner("140,100,60", overlap, 3);
    for (int frames = 1; frames < 1500; ++frames) {
      Random random(frames, "test");
      const std::vector<Chunk> chunks = planner.Plan(frames, random);
      ASSERT_EQ(chunks.empty(), frames < 60) << frames;
      if (chunks.empty()) continue;
      const std::vector<int> coverage = Coverage(chunks, (frames + 2) / 3);
      EXPECT_LE(std::ranges::count(coverage, 0), 7) << frames;
      EXPECT_LE(std::ranges::count_if(chunks, [](Chunk c) { return c.length != 47; }), 2);
    }
  }
}

TEST(Chunks, StayInsideWhateverTheOptions) {
  Random random(1, "options");
  for (int trial = 0; trial < 3000; ++trial) {
    const int main = random.Between(1, 40), factor = random.Between(1, 4), frames = random.Between(1, 200);
    const ChunkPlanner planner(fmt::format("{},{}", main, random.Between(1, 60)), random.Below(main), factor);
    for (const Chunk& chunk : planner.Plan(frames, random)) {
      ASSERT_TRUE(chunk.first >= 0 && chunk.first + chunk.length <= (frames + factor - 1) / factor) << trial;
    }
  }
}

}  // namespace
}  // namespace jebena
