#include "feat/frame_stream.h"
#include "feat/mel_features.h"
#include "feat/resampler.h"
#include "matrix/row_queue.h"
#include "support/support.h"

namespace jebena {
namespace {

// Gives `use` the signal in blocks of random lengths, and then an empty one as the last.
template <class Use>
void ForBlocks(std::span<const float> signal, int longest, Random& random, const Use& use) {
  while (!signal.empty()) {
    const size_t count = std::min<size_t>(random.Between(0, longest), signal.size());
    use(signal.first(count), false);
    signal = signal.subspan(count);
  }
  use(signal, true);
}

TEST(FrameStream, GivesTheFramesOfTheWholeSignal) {
  Random random(1, "blocks");
  for (int trial = 0; trial < 40; ++trial) {
    MelOptions options(MelKind::kFilterBank);
    options.frames.snip_edges = trial % 2 == 0;
    options.frames.frame_shift_ms = static_cast<float>(random.Between(5, 30));
    MelExtractor extractor(options);
    const Matrix signal =
        GaussianMatrix(1, static_cast<int>(random.Between(1, trial < 8 ? 500 : 5000)), random);
    const Matrix whole = extractor.Compute({signal.values().begin(), signal.values().end()}, "");
    FrameStream stream(options.frames, [&](std::vector<float> part, int64_t first) {
      return extractor.Compute(std::move(part), "", first);
    });
    RowQueue frames;
    ForBlocks(signal.values(), trial % 3 == 0 ? 3 : 900, random,
              [&](auto block, bool ends) { frames.Append(stream.Feed(block, ends)); });
    ASSERT_EQ(frames.end(), whole.rows()) << trial;
    if (!whole.empty()) {
      EXPECT_LT(MaxDifference(frames.All(), whole), 1e-4) << trial;
    }
  }
}

TEST(Resampler, DoesNotDependOnTheBlocks) {
  Random random(1, "blocks");
  const Matrix signal = GaussianMatrix(1, 20000, random);
  for (const int rate : {8000, 44100}) {
    std::vector<float> whole, joined;
    Resampler(rate, 16000).Convert(signal.values(), true, whole);
    Resampler resampler(rate, 16000);
    ForBlocks(signal.values(), 700, random,
              [&](auto block, bool ends) { resampler.Convert(block, ends, joined); });
    EXPECT_NEAR(whole.size(), 20000.0 * 16000 / rate, 1);
    EXPECT_THAT(joined, testing::Pointwise(testing::FloatNear(1e-5), whole));
  }
}

}  // namespace
}  // namespace jebena
