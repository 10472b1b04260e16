#include <hwy/targets.h>

#include <cmath>

#include "gmm/aligned_stats.h"
#include "gmm/fmllr.h"
#include "gmm/lda.h"
#include "gmm/mllt.h"
#include "gmm/moments.h"
#include "hmm/exact_sum.h"
#include "hmm/gaussian_stats.h"
#include "matrix/linalg.h"
#include "support/support.h"
#include "unit/hmm/small_models.h"

namespace jebena {
namespace {

// Frames drawn from the pdfs of a model of single Gaussians in three dimensions, then mixed by a matrix.
struct DrawnSpeech {
  DrawnSpeech(int frames, const Matrix& mixing) : features(frames, 3) {
    Random random(1, "speech");
    const auto draw = [&] {
      return Gaussian{1,
                      {3 * random.Gaussian(), 3 * random.Gaussian(), 3 * random.Gaussian()},
                      {0.2 + random.Uniform(), 0.2 + 2 * random.Uniform(), 0.2 + 3 * random.Uniform()}};
    };
    std::vector<Gaussian> gaussians;
    for (int pdf = 0; pdf < model.transitions.num_pdfs(); ++pdf)
      model.pdfs.push_back(DiagGmm({gaussians.emplace_back(draw())}));
    Matrix clean(frames, 4);
    for (int t = 0; t < frames; ++t) {
      const int id = random.Between(1, model.transitions.num_ids());
      const Gaussian& gaussian = gaussians[model.transitions.Pdf(id)];
      for (int d = 0; d < 3; ++d)
        clean(t, d) =
            static_cast<float>(gaussian.mean[d] + std::sqrt(gaussian.variance[d]) * random.Gaussian());
      clean(t, 3) = 1;
      transitions.push_back({{id, 1}});
    }
    Gemm(1, clean.Cols(0, mixing.cols()), kPlain, mixing, kTransposed, 0, features);
  }

  Posterior Part(int first, int count) const {
    return {transitions.begin() + first, transitions.begin() + first + count};
  }

  GmmModel model{MonophoneModel(SmallTopology()), {}};
  Matrix features;
  Posterior transitions;
};

Matrix AffineMixing() { return {3, 4, {1.2, 0.3, 0, 2, -0.2, 0.9, 0.1, -1, 0, 0.4, 1.1, 0.5}}; }

TEST(Fmllr, UndoesAPlantedTransform) {
  const DrawnSpeech speech(5000, AffineMixing());
  FmllrStats stats(speech.model);
  stats.AddUtterance(speech.features, speech.transitions);
  const RowOptimum best = stats.Estimate({}, "speaker");
  DoubleMatrix mixing = IdentityTransform(4, 4);
  mixing.Rows(0, 3).CopyFrom(AffineMixing());
  EXPECT_LT(
      MaxDifference(Matrix(Product(best.transform, kPlain, mixing, kPlain)), Matrix(IdentityTransform(3, 4))),
      0.06);
  EXPECT_NEAR(best.log_determinant, -std::log(1.206), 0.04);
  EXPECT_GT(best.gain, stats.Estimate({.type = "diag", .spk2utt = ""}, "speaker").gain);
}

TEST(Fmllr, LeavesAloneWhatTheDataDoNotDetermine) {
  DrawnSpeech speech(600, AffineMixing());
  for (int t = 0; t < speech.features.rows(); ++t) speech.features(t, 1) = 7;
  FmllrStats stats(speech.model);
  EXPECT_EQ(stats.Estimate({}, "silent").transform, IdentityTransform(3, 4));
  stats.AddUtterance(speech.features, speech.transitions);
  EXPECT_EQ(stats.Estimate({}, "constant").transform, IdentityTransform(3, 4));
  EXPECT_REFUSED(stats.Estimate({.type = "block", .spk2utt = ""}, "speaker"), "--fmllr-update-type");
  EXPECT_REFUSED(stats.AddUtterance(speech.features.Rows(0, 1), GaussianPosterior{{{0, {0.5, 0.5}}}}),
                 "2 Gaussians");
}

TEST(Mllt, FindsTheAxesOfTheGaussiansUpToScale) {
  const Matrix mixing(AffineMixing().Cols(0, 3));
  DrawnSpeech speech(20000, mixing);
  speech.model.TransformMeans(mixing);
  MlltStats stats(3);
  stats.AddUtterance(speech.model, speech.features, speech.transitions, RandomPruner(2, "utterance"));
  EXPECT_NEAR(stats.count(), 20000, 500);
  const DoubleMatrix both = Product(stats.Estimate().transform, kPlain, DoubleMatrix(mixing), kPlain);
  for (int r = 0; r < 3; ++r) {
    for (int c = 0; c < 3; ++c) EXPECT_NEAR(both(r, c) / both(r, r), r == c, 0.12);
  }
  EXPECT_REFUSED(MlltStats(3).Estimate(), "0 frames");
}

// One job takes both utterances; two jobs take one each, and pass their sums through files.
template <class Stats, class Add>
void ExpectSameForAnyJobs(const Stats& empty, const Add& add) {
  Stats together = empty, first = empty, second = empty;
  add(together, 0, 130), add(together, 130, 170);
  add(first, 0, 130), add(second, 130, 170);
  auto sum = Decoded<Stats>(Encoded(second, true), true);
  sum.Add(Decoded<Stats>(Encoded(first, true), true));
  EXPECT_EQ(Encoded(sum, true), Encoded(together, true));
  ExpectSurvivesDamage(together);
}

TEST(TransformStats, DoNotDependOnTheJobsAndSurviveDamage) {
  const DrawnSpeech speech(300, AffineMixing());
  const RandomPruner prune(1.5, "utterance");
  ExpectSameForAnyJobs(MlltStats(3), [&](MlltStats& stats, int first, int count) {
    stats.AddUtterance(speech.model, speech.features.Rows(first, count), speech.Part(first, count), prune);
  });
  ExpectSameForAnyJobs(LdaStats(speech.model.transitions.num_pdfs(), 3, LdaStats::kExact),
                       [&](LdaStats& stats, int first, int count) {
                         stats.Accumulate(
                             speech.features.Rows(first, count),
                             PdfPosterior(speech.model.transitions, speech.Part(first, count), prune));
                       });
  ExpectSurvivesDamage(GaussianPosterior{{{3, {0.25, 0.75}}, {4, {1}}}, {}});
}

TEST(ExactSums, HoldForThreeTimes960Hours) {
  constexpr double kFrames = 3 * 960 * 3600 * 100.0;
  // Features of magnitude 90 over the corpus, and of magnitude 50 in a state that has 5% of it.
  const double corpus = OnCoarseGrid(kFrames * 90 * 90), state = OnGrid(kFrames * 0.05 * 50 * 50);
  EXPECT_EQ(corpus + OnCoarseGrid(0.0011) - corpus, 0x1p-10);
  EXPECT_EQ(state + OnGrid(0.000016) - state, 0x1p-16);
}

TEST(AlignedStats, HaveTheBitsOfSumsFrameByFrame) {
  DrawnSpeech speech(997, AffineMixing());
  for (DiagGmm& gmm : speech.model.pdfs)
    gmm = DiagGmm({{0.3, {0, 1, 0}, {2, 3, 4}}, {0.6, {3, -2, 1}, {1, 1, 9}}, {0.1, {9, 9, 9}, {1, 1, 1}}});
  std::vector<int> alignment;
  for (const auto& frame : speech.transitions) alignment.push_back(frame[0].first);
  GmmStats expected = GmmStats::For(speech.model), found = expected;
  expected.AddUtterance(speech.model, speech.features, speech.transitions, speech.features);
  AlignedStats aligned(speech.model, found);
  aligned.Add(speech.features.Rows(400, 597), std::span(alignment).subspan(400));
  aligned.Add(speech.features.Rows(0, 400), std::span(alignment).first(400));
  aligned.Flush();
  EXPECT_NEAR(found.log_likelihood, expected.log_likelihood, 1e-2);
  found.log_likelihood = expected.log_likelihood;
  EXPECT_EQ(Encoded(found, true), Encoded(expected, true));
}

TEST(AddMomentsInLanes, GivesThePlainLoopsBitsOnEveryInstructionSet) {
  Random random(1, "moments");
  const Matrix frame = GaussianMatrix(1, 23, random);
  DoubleMatrix plain(2, 23);
  AddMoments(frame.Row(0), 0.37, plain.RowData(0), plain.RowData(1));
  for (int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets);
    DoubleMatrix lanes(2, 23);
    AddMomentsInLanes(frame.Row(0), 0.37, lanes.RowData(0), lanes.RowData(1));
    EXPECT_EQ(lanes, plain);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace jebena
