#include "train/epochs/frozen_part.h"

#include "base/text.h"

namespace jebena {
namespace {

std::string_view BytesOfValues(const Matrix& matrix) {
  return {reinterpret_cast<const char*>(matrix.data()), matrix.values().size_bytes()};
}

// Masks, dropout and batch norm have nothing to learn, and yet differ from step to step.
bool StaysTheSame(const Component& component) {
  const std::string_view type = component.type->name;
  return component.statistics.empty() && type.find("Mask") == type.npos &&
         type.find("Dropout") == type.npos && std::ranges::all_of(component.parameters, &Parameter::frozen);
}

bool ReadsAnyOf(const Network& network, int reader, std::span<const int> nodes) {
  return std::ranges::any_of(network.nodes[reader].input.parts, [&](const std::vector<Term>& part) {
    return std::ranges::any_of(
        part, [&](const Term& term) { return std::ranges::count(nodes, network.NodeIndex(term.node)) > 0; });
  });
}

}  // namespace

std::string FrozenPart::LastNode(const LetterModel& model, const UtteranceOptions& options) {
  if (!model.features.is_pretrained() || model.whisper || !SplitWords(options.augment).empty()) return "";
  const Network& network = model.network;
  const std::vector<int> order = network.DependencyOrder({network.NodeIndex("output")});
  std::string last;
  for (size_t i = 0; i < order.size(); ++i) {
    const Node& node = network.nodes[order[i]];
    if (node.kind != Node::kComponent) continue;
    const Component& component = network.components[network.ComponentIndex(node.component)];
    if (!StaysTheSame(component)) break;
    const bool is_bypassed = std::ranges::any_of(std::span(order).subspan(i + 1), [&](int later) {
      return ReadsAnyOf(network, later, std::span(order).first(i));
    });
    if (!is_bypassed) last = node.name;
  }
  return last;
}

FrozenPart::FrozenPart(Engine& engine, const LetterModel& model, const UtteranceOptions& options)
    : engine_(engine), cache_(options.feature_cache, model.features) {
  identity_ = identity_.With(Join(model.source.lines, "\n"))
                  .With(engine.graph().nodes[engine.graph().OutputNode(kCutPort)].name);
  if (engine.device().own_memory()) identity_ = identity_.With(engine.device().Description());
  if (engine.device().rounds()) identity_ = identity_.With("rounded");
  for (const Parameter* parameter : engine.graph().parameters) {
    if (parameter->frozen()) identity_ = identity_.With(BytesOfValues(parameter->values));
  }
}

Matrix FrozenPart::Output(const Matrix& features) {
  const ContentHash key = identity_.With(BytesOfValues(features));
  if (std::optional<Matrix> kept = cache_.Features(key)) return std::move(*kept);
  Request request = WholeSequences(Mode::kInference, {features.rows()});
  request.outputs = {kCutPort};
  Computation& computation = engine_.Prepare(request);
  const ConstMatrixView input = features;
  computation.SetSequences(0, {&input, 1});
  computation.Forward();
  Matrix output = computation.Fetch(0);
  engine_.device().Synchronize();
  cache_.Store(key, {}, output);
  return output;
}

}  // namespace jebena
