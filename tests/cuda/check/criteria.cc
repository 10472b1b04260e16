#include "cuda/check/criteria.h"

#include <numeric>

namespace jebena {
namespace {

// Some states have no arcs at one side, and some pdfs none at all. One takes more than a GPU's warp can.
DenominatorGraph RandomDenominator(int states, int pdfs, Random& random) {
  std::vector<std::vector<DenominatorGraph::Arc>> in(states), out(states);
  DenominatorGraph graph{.incoming = {{0}, {}}, .outgoing = {{0}, {}}, .start = {}, .num_pdfs = pdfs};
  for (int from = 0; from < states; ++from) {
    graph.start.push_back(static_cast<float>(random.Uniform() + 0.1) / static_cast<float>(states));
    for (int count = random.Between(from == 0 ? 1 : 0, 6); count > 0; --count) {
      const DenominatorGraph::Arc arc{count % 2 == 0 ? states / 2 : random.Below(states), random.Below(pdfs),
                                      static_cast<float>(random.Uniform())};
      out[from].push_back(arc);
      in[arc.other_state].push_back({from, arc.pdf, arc.probability});
    }
  }
  for (const auto& [side, lists] : {std::pair{&graph.incoming, &in}, {&graph.outgoing, &out}}) {
    for (const auto& arcs : *lists) {
      side->arcs.insert(side->arcs.end(), arcs.begin(), arcs.end());
      side->first.push_back(static_cast<int>(side->arcs.size()));
    }
  }
  return graph;
}

// Layers of states, of which some are single. A wild one has arcs that skip layers, states that no path
// reaches, and early ends.
Trellis RandomTrellis(Trial& t, bool wild) {
  std::vector<int> first = {0, 1};
  for (int layer = 1; layer <= t.rows + 1; ++layer)
    first.push_back(first.back() + (layer % 10 == 0 ? 1 : layer == 3 ? 300 : t.random.Between(1, 5)));
  const int layers = static_cast<int>(first.size()) - 1;
  Trellis trellis{{}, std::vector<float>(first.back(), -INFINITY)};
  for (int layer = 0; layer < layers; ++layer) {
    for (int from = first[layer]; from < first[layer + 1]; ++from) {
      if (layer + 1 == layers || (wild && layer > layers * 3 / 4 && t.random.Below(9) == 0))
        trellis.final_log_weights[from] = t.random.Gaussian();
      for (int to = first[layer + 1];
           layer + 1 < layers && to < first[std::min(layer + (wild ? 3 : 2), layers)]; ++to) {
        const int odds = to >= first[layer + 2] ? 12 : wild ? 3 : 1;
        if (to == first[layer + 1] || t.random.Below(odds) == 0)
          trellis.arcs.push_back({from, to, layer % t.rows, t.random.Below(t.cols), t.random.Gaussian()});
      }
    }
  }
  return trellis;
}

// From any of the first `open` states to any of the last; each arc stays, or goes one or two states on.
Acceptor RandomAcceptor(Trial& t, int states, int open) {
  Acceptor acceptor;
  for (int s = 0; s < states; ++s) {
    const auto weight = [&](bool possible) { return possible ? t.random.Gaussian() : Acceptor::kImpossible; };
    acceptor.states.push_back({t.random.Below(t.cols), weight(s < open), weight(s >= states - open)});
    for (int from = std::max(s - 2, 0); from <= s; ++from)
      acceptor.arcs.push_back({from, s, t.random.Gaussian()});
  }
  return acceptor;
}

// An arc from each state to each, and one of them twice.
Acceptor DenseAcceptor(Trial& t, int states) {
  Acceptor acceptor;
  for (int s = 0; s < states; ++s)
    acceptor.states.push_back({t.random.Below(t.cols), t.random.Gaussian(), t.random.Gaussian()});
  for (int i = 0; i <= states * states; ++i)
    acceptor.arcs.push_back({i / states % states, i % states, t.random.Gaussian()});
  return acceptor;
}

struct PathTerm {
  const Acceptor& acceptor;
  int frames;
  float scale;
  bool count_arcs;
};

void RunPathSums(Trial& t, std::initializer_list<PathTerm> terms) {
  std::vector<int> rows;
  for (const PathTerm& term : terms) rows.resize(rows.size() + term.frames);
  std::iota(rows.begin(), rows.end(), 0);
  t.random.Shuffle(rows);
  const MatrixView scores = t.Gaussian(static_cast<int>(rows.size()), t.cols, 3);
  for (const MatrixView gradient : {t.Gaussian(scores.rows(), t.cols), MatrixView()}) {
    std::vector<PathSum> sums;
    for (std::span<const int> left = rows; const PathTerm& term : terms) {
      sums.push_back({&term.acceptor, left.first(term.frames), term.scale, term.count_arcs});
      left = left.subspan(term.frames);
    }
    t.device.SumPaths(sums, scores, gradient);
    t.device.Synchronize();
    for (const PathSum& sum : sums) {
      *t.Results() = sum.log_sum;
      std::ranges::copy(sum.arc_counts, t.Results(sum.arc_counts.size()));
    }
  }
}

}  // namespace

void TryDenominator(Trial& t) {
  const int sequences = t.rows % 67, frames = t.rows % 5 + 1;
  for (const int states : {t.cols, 5 * t.rows}) {
    const DenominatorGraph graph = RandomDenominator(states, t.cols, t.random);
    const MatrixView scores = t.Gaussian(frames * sequences, t.cols, 3);
    t.device.Fill(40, scores.Rows(0, 1).Cols(0, 1));
    t.device.Denominator(graph, 0.1F, sequences, scores, -0.5F, t.Gaussian(scores.rows(), t.cols),
                         t.Results());
    t.device.Denominator(graph, 1e-5F, sequences, scores, 1, {}, t.Results());
  }
}

void TryNumerator(Trial& t) {
  for (const bool wild : {false, true}) {
    const Trellis trellis = RandomTrellis(t, wild);
    const std::span<float> posteriors = t.Unset(1, static_cast<int>(trellis.arcs.size())).Row(0);
    t.device.ForwardBackward(trellis, t.Gaussian(t.rows, t.cols, 3), posteriors, t.Results());
    t.device.AddAtArcs(trellis, posteriors, 2, t.Gaussian());
    t.device.DotAtArcs(trellis, posteriors, t.Gaussian(), t.Results());
  }
}

void TryPathSums(Trial& t) {
  // One that two sums share, one with no path in so few frames, and one with more states than a block has
  // threads.
  const Acceptor shared = RandomAcceptor(t, t.rows / 3 + 1, 2), too_long = RandomAcceptor(t, 11, 1);
  const Acceptor wide = RandomAcceptor(t, 1031, 1000), dense = DenseAcceptor(t, t.cols % 23);
  RunPathSums(t, {{shared, t.rows, -1, true},
                  {too_long, 3, 1, true},
                  {shared, t.rows, 0.5F, false},
                  {wide, 3, 2, true}});
  RunPathSums(t, {{dense, t.rows % 50, 1, true}, {dense, 2, -1, true}});
  // A GPU divides the time of long sums over few states. The longest here may have a power of two of frames.
  const Acceptor few = RandomAcceptor(t, t.rows % 41, 2);
  RunPathSums(
      t,
      {{few, 121 + t.rows, -1, true}, {too_long, 3, 1, true}, {too_long, 64, 2, false}, {few, 1, 1, true}});
  RunPathSums(t, {{dense, 121 + t.rows, 1, true}, {too_long, 37, -1, true}});
}

}  // namespace jebena
