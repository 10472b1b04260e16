#include "hmm/alignment.h"

#include "hmm/convert_alignment.h"
#include "small_models.h"
#include "support/support.h"

namespace jebena {
namespace {

class Alignments : public testing::Test {
 protected:
  static std::vector<int> Lengths(const TransitionModel& of, const std::vector<int>& alignment) {
    const PhoneSegments split = SplitIntoPhones(of, alignment);
    EXPECT_TRUE(split.complete);
    std::vector<int> lengths;
    for (const PhoneSegment& segment : split.segments) lengths.push_back(segment.length);
    return lengths;
  }

  std::optional<std::vector<int>> Convert(const Topology& to, const std::vector<int>& alignment,
                                          ConvertOptions options) const {
    return ConvertAlignment(model_, MonophoneModel(to), MonophoneTree(to), alignment, options,
                            Random(0, "test"));
  }

  const ContextDependency tree_ = MonophoneTree(SmallTopology());
  const TransitionModel model_{tree_, SmallTopology()};
  const TransitionModel chain_ = MonophoneModel(SmallChainTopology());
  const std::vector<int> plain_ = SteadyAlignment(model_, tree_, {1, 2, 2, 4}, 3);
};

TEST_F(Alignments, SplitTheSameInBothOrders) {
  std::vector<int> alignment = plain_;
  Reorder(model_, alignment);
  EXPECT_TRUE(IsReordered(model_, alignment));
  EXPECT_FALSE(IsReordered(model_, plain_));
  EXPECT_EQ(Lengths(model_, alignment), (std::vector{6, 9, 9, 9}));
  EXPECT_EQ(Lengths(model_, plain_), (std::vector{6, 9, 9, 9}));
  UndoReordering(model_, alignment);
  EXPECT_EQ(alignment, plain_);
}

TEST_F(Alignments, AreIncompleteWhenCut) {
  EXPECT_FALSE(SplitIntoPhones(model_, std::span(plain_).first(10)).complete);
  EXPECT_FALSE(SplitIntoPhones(model_, std::span(plain_).subspan(3)).complete);
  EXPECT_REFUSED(SplitIntoPhones(model_, std::vector{1, 0}), "transition id 0");
}

TEST_F(Alignments, KeepTheirPathsInTheSameTopology) {
  EXPECT_EQ(Convert(SmallTopology(), plain_, {.reorder = false}), plain_);
}

TEST_F(Alignments, AreSubsampledIntoTheChainTopology) {
  const std::vector<int> converted =
      Convert(SmallChainTopology(), plain_, {.frame_subsampling_factor = 3}).value();
  EXPECT_EQ(converted, (std::vector{2, 1, 4, 3, 3, 4, 3, 3, 8, 7, 7}));
  EXPECT_EQ(
      Convert(SmallChainTopology(), plain_, {.frame_subsampling_factor = 4, .repeat_frames = true})->size(),
      plain_.size());
}

TEST_F(Alignments, LendFramesToShortPhonesOrFail) {
  std::vector<int> uneven = SteadyAlignment(model_, tree_, {2}, 1);
  for (const int id : SteadyAlignment(model_, tree_, {3}, 7)) uneven.push_back(id);
  EXPECT_EQ(Lengths(model_, Convert(SmallTopology(), uneven, {.frame_subsampling_factor = 3}).value()),
            (std::vector{3, 5}));
  EXPECT_FALSE(Convert(SmallTopology(), uneven, {.frame_subsampling_factor = 5}));
}

}  // namespace
}  // namespace jebena
