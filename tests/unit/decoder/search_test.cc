#include <set>

#include "decoder/aligner.h"
#include "decoder/beam_search.h"
#include "decoder/composed_graph.h"
#include "decoder/determinize_lattice.h"
#include "decoder/lattice_ops.h"
#include "support/paths.h"

namespace jebena {
namespace {

const std::vector<int> kPdfOfTransition = {-1, 0, 1, 2};
constexpr float kScale = 0.7F;

// Answers only what it is asked.
class SparseScorer : public FrameScorer {
 public:
  explicit SparseScorer(const Matrix& values) : values_(values) {}

  int num_frames() const override { return values_.rows(); }
  int num_pdfs() const override { return values_.cols(); }
  bool scores_all_pdfs() const override { return false; }
  const float* Score(int frame, std::span<const int> pdfs) override {
    row_.assign(num_pdfs(), 1e6);
    for (const int pdf : pdfs) row_[pdf] = values_(frame, pdf);
    return row_.data();
  }

 private:
  const Matrix& values_;
  std::vector<float> row_;
};

Relation PathsOf(const Lattice& lattice) {
  Fst fst = {lattice.start, std::vector<Fst::State>(lattice.num_states())};
  for (int s = 0; s < lattice.num_states(); ++s) {
    fst.states[s].final_cost = lattice.states[s].final_cost.total();
    for (const auto& arc : lattice.states[s].arcs)
      fst.AddArc(s, {arc.input, arc.output, arc.cost.total(), arc.next});
  }
  return Enumerate(fst, 99);
}

// A random graph and scores, with every complete path and its cost.
struct Problem {
  explicit Problem(int seed) : random(seed, "search") {
    for (auto [key, cost] : Enumerate(fst, scores.rows())) {
      if (key.first.size() < scores.rows()) continue;
      for (int t = 0; t < scores.rows(); ++t) cost -= kScale * scores(t, kPdfOfTransition[key.first[t]]);
      paths[key] = cost;
      best = std::min(best, cost);
    }
  }

  Lattice Decode(float lattice_beam) const {
    BeamSearch search({.acoustic_scale = kScale, .beam = 1000, .lattice_beam = lattice_beam});
    MatrixScorer scorer(scores);
    EXPECT_EQ(search.Run(graph, scorer), BeamSearch::Outcome::kComplete);
    return search.MakeLattice();
  }

  Relation Within(const Relation& all, double beam) const {
    Relation near = all;
    std::erase_if(near, [&](const auto& entry) { return entry.second > best + beam; });
    return near;
  }

  Random random;
  Fst fst = RandomFst({.states = 6, .arcs = 15, .cyclic = true}, random);
  Matrix scores = GaussianMatrix(5, 3, random);
  SearchGraph graph{fst, kPdfOfTransition};
  Relation paths;
  double best = HUGE_VAL;
};

void ForSolvableProblems(FunctionRef<void(const Problem&)> check) {
  int solvable = 0;
  for (int seed = 0; seed < 80; ++seed) {
    SCOPED_TRACE(seed);
    const Problem problem(seed);
    if (!problem.paths.empty()) check(problem);
    solvable += !problem.paths.empty();
  }
  EXPECT_GT(solvable, 40);
}

TEST(Align, FindsTheBestPathOrNone) {
  for (int seed = 0; seed < 80; ++seed) {
    const Problem problem(seed);
    SparseScorer scorer(problem.scores);
    const auto alignment = Align(problem.graph, scorer, {.acoustic_scale = kScale});
    ASSERT_EQ(alignment.has_value(), !problem.paths.empty());
    if (!alignment) continue;
    EXPECT_NEAR(problem.paths.at({alignment->transitions, alignment->words}), problem.best, 1e-4);
    EXPECT_NEAR(alignment->graph_cost - kScale * alignment->log_likelihood, problem.best, 1e-4);
  }
}

TEST(Align, RetriesWhenOnlyACostlyPathEnds) {
  Fst fst = {0, std::vector<Fst::State>(40)};
  for (int s = 1; s < 40; ++s) {
    fst.AddArc(0, {1, 0, s == 39 ? 20.0F : 0, s});
    fst.AddArc(s, {1, 0, 0, s});
  }
  fst.states[39].final_cost = 0;
  const Matrix scores(4, 3);
  MatrixScorer scorer(scores);
  const SearchGraph graph(fst, kPdfOfTransition);
  EXPECT_FALSE(Align(graph, scorer, {.beam = 10}));
  EXPECT_TRUE(Align(graph, scorer, {.beam = 10, .retry_beam = 40}).value_or(Alignment()).retried);
}

TEST(AlignEqually, SharesTheFramesOrGivesUp) {
  const Fst fst = {0, {{{{1, 0, 0, 1}}}, {{{2, 0, 0, 1}, {3, 0, 0, 2}}}, {{{4, 0, 0, 2}}, 0}}};
  const Random random(1, "equal");
  EXPECT_EQ(AlignEqually(fst, 7, random), Labels({1, 2, 2, 3, 4, 4, 4}));
  EXPECT_EQ(AlignEqually(fst, 2, random), Labels({1, 3}));
  EXPECT_FALSE(AlignEqually(fst, 1, random));
}

TEST(BeamSearch, KeepsAllPathsWithinTheLatticeBeam) {
  ForSolvableProblems([](const Problem& problem) {
    ExpectSameRelation(PathsOf(problem.Decode(1000)), problem.paths, 1e-4);
    Lattice pruned_later = problem.Decode(1000);
    Prune(pruned_later, 2);
    const Relation narrow = PathsOf(problem.Decode(2));
    ExpectSameRelation(narrow, PathsOf(pruned_later), 1e-4);
    ExpectSameRelation(problem.Within(narrow, 2), problem.Within(problem.paths, 2), 1e-4);
  });
}

// Long enough to be pruned on the way; the twin is the Viterbi recursion over all states.
TEST(BeamSearch, PruningOnTheWayLosesNothing) {
  Random random(1, "long");
  Fst fst = RandomFst({.states = 50, .arcs = 400, .cyclic = true}, random);
  for (Fst::State& state : fst.states)
    std::erase_if(state.arcs, [](const Arc& arc) { return arc.input == kEpsilon; });
  const Matrix scores = GaussianMatrix(2000, 3, random);
  std::vector<double> costs(50, HUGE_VAL);
  costs[0] = 0;
  for (int t = 0; t < scores.rows(); ++t) {
    std::vector<double> next(50, HUGE_VAL);
    for (int s = 0; s < 50; ++s) {
      for (const Arc& arc : fst.states[s].arcs) {
        next[arc.next] = std::min(next[arc.next], costs[s] + arc.cost - scores(t, arc.input - 1));
      }
    }
    costs = next;
  }
  double best = HUGE_VAL;
  for (int s = 0; s < 50; ++s) best = std::min(best, costs[s] + fst.states[s].final_cost);

  const SearchGraph graph(fst, kPdfOfTransition);
  MatrixScorer scorer(scores);
  BeamSearch search({.acoustic_scale = 1, .beam = 100, .lattice_beam = 3});
  ASSERT_EQ(search.Run(graph, scorer), BeamSearch::Outcome::kComplete);
  const Lattice lattice = search.MakeLattice();
  EXPECT_NEAR(CostsToEnd(lattice)[lattice.start], best, 0.01);

  const DeterminizedLattice cramped = DeterminizeWords(lattice, 3, 1000000);
  EXPECT_LT(cramped.beam, 3);
  EXPECT_NEAR(ContentsOf(BestPath(cramped.lattice)).cost.total(), best, 0.05);
  const DeterminizedLattice hurried = DeterminizeWords(lattice, 3, 0, int64_t{3} * scores.rows());
  EXPECT_LT(hurried.beam, 3);
  EXPECT_NEAR(ContentsOf(BestPath(hurried.lattice)).cost.total(), best, 0.05);
}

TEST(BeamSearch, RefusesWhatDoesNotFit) {
  const Problem problem(1);
  BeamSearch search({});
  Matrix scores(2, 4);
  MatrixScorer too_wide(scores);
  EXPECT_REFUSED(search.Run(problem.graph, too_wide), "4 pdfs");
  scores(0, 1) = NAN;
  MatrixScorer damaged(scores.Cols(0, 3));
  EXPECT_REFUSED(search.Run(problem.graph, damaged), "frame 0");
  EXPECT_REFUSED(SearchGraph(LinearAcceptor({4}), kPdfOfTransition), "transition id 4");
  EXPECT_REFUSED(SearchGraph(Fst{0, {{{{0, 0, 0, 0}}}}}, kPdfOfTransition), "cycle");
}

TEST(DeterminizeWords, KeepsTheBestAlignmentOfEachWordSequence) {
  ForSolvableProblems([](const Problem& problem) {
    std::map<Labels, double> best_of_words;
    for (const auto& [key, cost] : problem.paths) {
      double& best = best_of_words.emplace(key.second, cost).first->second;
      best = std::min(best, cost);
    }
    for (const float beam : {2.0F, 1000.0F}) {
      const CompactLattice lattice = DeterminizeWords(problem.Decode(1000), beam, 0).lattice;
      for (const auto& state : lattice.states) {
        std::set<int> seen = {kEpsilon};
        for (const auto& arc : state.arcs) EXPECT_TRUE(seen.insert(arc.label).second);
      }
      const Relation found = problem.Within(PathsOf(Expand(lattice)), beam);
      EXPECT_EQ(found.size(), std::ranges::count_if(best_of_words, [&](const auto& entry) {
                  return entry.second <= problem.best + beam;
                }));
      for (const auto& [key, cost] : found) {
        EXPECT_NEAR(cost, problem.paths.at(key), 0.01);
        EXPECT_NEAR(cost, best_of_words.at(key.second), 0.01);
      }
    }
  });
}

TEST(BestPath, FollowsTheScaleAndThePenalty) {
  const auto lattice = Decoded<CompactLattice>("0 2 1 1,10,1_1\n0 1 2 1,1,2\n1 2 3 2,1,3\n2\n", true);
  EXPECT_EQ(ContentsOf(BestPath(lattice)).transitions, Labels({2, 3}));
  EXPECT_EQ(ContentsOf(BestPath(lattice, {.acoustic = 0.1F})).words, Labels({1}));
  EXPECT_EQ(ContentsOf(BestPath(lattice, {}, 7)).cost.total(), 11);
}

// OpenFst's composition is the reference. The frames come one at a time.
TEST(ComposedGraph, HasThePathsOfTheWholeComposition) {
  int paths = 0;
  for (int seed = 0; seed < 200; ++seed) {
    Problem problem(seed);
    const Fst grammar =
        RandomFst({.states = 4, .arcs = 11, .cyclic = true, .acceptor = true}, problem.random);
    Relation expected;
    for (auto [key, cost] : Enumerate(Compose(problem.fst, grammar), 3)) {
      for (size_t t = 0; t < key.first.size(); ++t)
        cost -= kScale * problem.scores(static_cast<int>(t), kPdfOfTransition[key.first[t]]);
      if (key.first.size() == 3) expected[key] = cost;
    }
    ComposedGraph graph(std::make_shared<GraphFactors>(problem.graph, grammar));
    BeamSearch search({.acoustic_scale = kScale, .beam = 1000, .lattice_beam = 1000});
    search.Begin(graph);
    for (int t = 0; t < 3; ++t) {
      MatrixScorer scorer(problem.scores.Rows(t, 1));
      search.Advance(scorer);
    }
    ASSERT_EQ(search.Finish() == BeamSearch::Outcome::kComplete, !expected.empty()) << seed;
    if (!expected.empty()) ExpectSameRelation(PathsOf(search.MakeLattice()), expected);
    paths += static_cast<int>(expected.size());
  }
  EXPECT_GT(paths, 500);
}

}  // namespace
}  // namespace jebena
