// The criteria against sums over every path, and on a minute of speech against a plain recursion.
#include "criteria/labels.h"

#include "device/cpu/cpu_device.h"
#include "support/support.h"

namespace jebena {
namespace {

enum Kind { kCtc, kAsg, kEven };

struct Result {
  std::vector<double> losses;
  Matrix gradient, transition_gradient;
  std::vector<Labels> paths = {};
};

struct Case {
  Case(const std::vector<int>& frames, int labels, std::vector<Labels> targets)
      : targets(std::move(targets)) {
    std::vector<RowLayout::Run> runs;
    for (const int length : frames) runs.push_back({0, length, static_cast<int>(runs.size()) + 1});
    layout = {runs, 1};
    Random random(labels, "scores");
    scores = GaussianMatrix(layout.rows(), labels, random);
    transitions = GaussianMatrix(labels, labels, random);
    for (size_t n = 0; n < frames.size(); ++n) weights.push_back(0.5F + static_cast<float>(n));
  }

  Result Run(Kind criterion, const cpu::Kernels& kernels = cpu::ChooseKernels(), int threads = 2) const {
    CpuDevice device(threads, kernels);
    Result result{{}, scores, Matrix(scores.cols(), scores.cols())};
    Matrix own = transitions;
    const auto loss = criterion == kCtc ? MakeCtc(device) : MakeAsg(device, own);
    loss->Load(LabelTargets{targets, weights, criterion == kEven});
    const Criterion::Output output{&layout, scores, result.gradient};
    loss->Start({&output, 1});
    loss->Finish();
    result.losses.assign(loss->losses().begin(), loss->losses().end());
    std::ranges::copy(loss->own_parameters().gradient, result.transition_gradient.data());
    result.paths = loss->Align(layout, scores);
    return result;
  }

  RowLayout layout;
  Matrix scores, transitions;
  std::vector<Labels> targets;
  std::vector<float> weights;
};

Labels Collapsed(Labels path, int blank) {
  path.erase(std::unique(path.begin(), path.end()), path.end());
  std::erase(path, blank);
  return path;
}

// Calls use(path, score) for every labelling of the rows.
template <class Use>
void ForAllPaths(const Case& c, const std::vector<int>& rows, bool with_transitions, const Use& use) {
  const int labels = c.scores.cols();
  Labels path(rows.size());
  for (int code = 0; code < std::pow(labels, rows.size()); ++code) {
    double score = 0;
    for (int t = 0, rest = code; t < std::ssize(rows); ++t, rest /= labels) {
      score += c.scores(rows[t], path[t] = rest % labels);
      if (with_transitions && t > 0) score += c.transitions(path[t], path[t - 1]);
    }
    use(path, score);
  }
}

// All three losses are log(all paths) - log(good paths), and their derivatives differences of mean counts.
Result Enumerate(const Case& c, Kind criterion) {
  const int labels = c.scores.cols();
  Result result{{}, Matrix(c.scores.rows(), labels), Matrix(labels, labels)};
  for (const std::vector<int>& rows : c.layout.RowsBySequence()) {
    const size_t n = result.losses.size();
    const Labels& target = c.targets[n];
    Labels even;
    for (size_t t = 0; criterion == kEven && t < rows.size(); ++t)
      even.push_back(target[t * target.size() / rows.size()]);
    const auto is_good = [&](const Labels& path) {
      return criterion == kEven ? path == even
                                : Collapsed(path, criterion == kCtc ? labels - 1 : -1) == target;
    };
    double all = 0, good = 0;
    std::pair<double, Labels> best = {-INFINITY, {}};
    ForAllPaths(c, rows, criterion != kCtc, [&](const Labels& path, double score) {
      all += std::exp(score);
      good += is_good(path) ? std::exp(score) : 0;
      if (is_good(path)) best = std::max(best, {score, path});
    });
    result.paths.push_back(best.second);
    result.losses.push_back(std::log(all / good));
    ForAllPaths(c, rows, criterion != kCtc, [&](const Labels& path, double score) {
      const auto share =
          static_cast<float>(c.weights[n] * std::exp(score) * (1 / all - (is_good(path) ? 1 / good : 0)));
      for (size_t t = 0; t < rows.size(); ++t) {
        result.gradient(rows[t], path[t]) += share;
        if (criterion != kCtc && t > 0) result.transition_gradient(path[t], path[t - 1]) += share;
      }
    });
  }
  return result;
}

TEST(Criteria, AgreeWithSumsOverAllPaths) {
  for (const Kind criterion : {kCtc, kAsg, kEven}) {
    const Case c({6, 5, 5, 3, 1}, 4,
                 criterion == kCtc ? std::vector<Labels>{{0, 1, 1, 2}, {}, {2, 2, 2}, {1}, {0}}
                                   : std::vector<Labels>{{0, 1, 3, 1}, {3}, {2, 0, 2, 0, 2}, {1, 0}, {0}});
    const Result expected = Enumerate(c, criterion);
    for (const cpu::Kernels& kernels : cpu::AvailableKernels()) {
      SCOPED_TRACE(fmt::format("criterion {} on {}", static_cast<int>(criterion), kernels.instruction_set));
      const Result result = c.Run(criterion, kernels);
      EXPECT_THAT(result.losses, testing::Pointwise(testing::DoubleNear(1e-5), expected.losses));
      EXPECT_LT(MaxDifference(result.gradient, expected.gradient), 2e-5);
      EXPECT_LT(MaxDifference(result.transition_gradient, expected.transition_gradient), 5e-5);
      EXPECT_EQ(result.paths, expected.paths);
      EXPECT_EQ(c.Run(criterion, kernels, 1).gradient, result.gradient);
    }
  }
}

// With every frame's scores alike, the loss follows from the number of paths. The target's labels are so
// unlikely that its paths lie e^-12000 below the others.
TEST(Criteria, AreExactOnAMinute) {
  constexpr int kFrames = 6000, kLength = 600;
  constexpr double kLow = -20;
  const auto log_choose = [](double n, double k) {
    return std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1);
  };
  Labels target;
  for (int i = 0; i < kLength; ++i) target.push_back(i % 2);
  Case c({kFrames}, 3, {target});
  c.transitions = Matrix(3, 3);
  for (int t = 0; t < kFrames; ++t) std::ranges::copy(std::vector<float>{kLow, kLow, 0}, c.scores.RowData(t));
  const double all = kFrames * std::log1p(2 * std::exp(kLow));

  const Result asg = c.Run(kAsg);
  EXPECT_NEAR(asg.losses[0], all - kFrames * kLow - log_choose(kFrames - 1, kLength - 1), 1e-4);
  EXPECT_NEAR(asg.transition_gradient(1, 0), -0.5 * kLength / 2, 1e-3);
  // A label held for two frames costs e^-20 more, which the tolerance covers.
  const Result ctc = c.Run(kCtc);
  EXPECT_NEAR(ctc.losses[0], all - kLength * kLow - log_choose(kFrames, kLength), 1e-3);
  double on_labels = 0;
  for (int t = 0; t < kFrames; ++t) on_labels -= ctc.gradient(t, 0) + ctc.gradient(t, 1);
  EXPECT_NEAR(on_labels, 0.5 * kLength, 1e-2);
}

TEST(Criteria, ATargetThatCannotFitHasAnInfiniteLoss) {
  EXPECT_EQ(CtcFramesNeeded(Labels{1, 1, 0}), 4);
  const Result result = Case({4, 3}, 3, {{1, 1, 0}, {1, 1, 0}}).Run(kCtc);
  EXPECT_TRUE(std::isfinite(result.losses[0]));
  EXPECT_EQ(result.losses[1], INFINITY);
}

TEST(Criteria, BestPathsAreTheBestOfAll) {
  for (const int labels : {2, 3, 4}) {
    const Case c({6}, labels, {{}});
    for (const bool asg : {false, true}) {
      std::pair<double, Labels> best = {-INFINITY, {}};
      ForAllPaths(c, c.layout.RowsBySequence()[0], asg, [&](const Labels& path, double score) {
        best = std::max(best, {score, path});
      });
      EXPECT_EQ(BestLabels(c.scores, asg ? c.transitions.view() : ConstMatrixView()),
                Collapsed(best.second, asg ? -1 : labels - 1));
    }
  }
}

}  // namespace
}  // namespace jebena
