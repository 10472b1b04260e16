#include "cuda/check/halves.h"

#include "engine/engine.h"
#include "layers/blocks.h"

namespace jebena {
namespace {

// Each kind of writer meets each kind of reader, with and without a bias.
Tensor Blocks(const Scope& scope, const Tensor& input, int dim, int heads) {
  Tensor x = Dense(scope["below"], input, dim);
  const Tensor normalized = LayerNorm(scope["first"], x);
  x = x + MultiHeadAttention(scope["attention"], normalized, normalized, {heads}, /*rotary=*/false);
  x = x + Dense(scope["down"], Gelu(Dense(scope["up"], LayerNorm(scope["second"], x), dim)), dim);
  const Tensor factor = Dense(scope["factor"], LayerNorm(scope["third"], x), dim, /*with_bias=*/false);
  const Tensor gate = Map({Formula::kSigmoid}, {Dense(scope["gate"], factor, dim)});
  const Tensor gated = Map({Formula::kProduct}, {gate, Dense(scope["gated"], factor, dim)});
  return Dense(scope["above"], gated, dim + 3, /*with_bias=*/false);
}

}  // namespace

Plan BlocksTrial::Run(Trial& t) const {
  std::deque<Parameter> parameters;
  Graph graph;
  graph.Output("output", Blocks(Scope(parameters, &t.random), graph.Input("input", 9), dim, heads));
  Engine engine(t.device, graph);
  engine.StoreHalvesFrom(halves_from);
  engine.LimitArena(arena_limit);
  Computation& computation = engine.Prepare(WholeSequences(Mode::kTraining, lengths));
  const auto draw = [&](MatrixView x) { t.device.Add(1, t.Gaussian(x.rows(), x.cols()), 0, x); };
  const auto keep = [&](ConstMatrixView x) { t.device.Add(1, x, 0, t.Unset(x.rows(), x.cols())); };
  Gradients gradients(t.device, graph.parameters);
  // The second time, other tensors have been where the margins are.
  for (int time = 0; time < 2; ++time) {
    draw(computation.Input(0));
    computation.Forward();
    keep(computation.Output(0));
    draw(computation.OutputGradient(0));
    computation.Backward(gradients);
  }
  for (int i = 0; i < std::ssize(graph.parameters); ++i) keep(gradients[i]);
  return computation.plan();
}

void TryStoredHalves(Trial& t) {
  const bool can = t.device.halves_from() != kNoHalves;
  BlocksTrial{8 * std::min(t.cols / 3 + 1, 16), 2, {t.rows, t.rows / 2 + 1, 1}, can ? 0 : kNoHalves}.Run(t);
}

}  // namespace jebena
