#include "nnet/changes.h"

#include <cmath>

#include "base/log.h"
#include "nnet/edit.h"
#include "nnet/model.h"

namespace jebena {
namespace {

double ParameterNorm(const Network& network, size_t component) {
  double squares = 0;
  for (const double value : std::get<Affine>(network.components[component].component).parameters.values()) {
    squares += value * value;
  }
  return std::sqrt(squares);
}

}  // namespace

void LogParameterChanges(const Network& before, const Network& after) {
  CheckSameStructure(before, after);
  Network difference = after;
  std::string changes, norms, shares;
  for (size_t i = 0; i < after.components.size(); ++i) {
    auto* affine = std::get_if<Affine>(&difference.components[i].component);
    if (affine == nullptr || !affine->is_trainable()) continue;
    const float* old_value = std::get<Affine>(before.components[i].component).parameters.data();
    for (float& value : affine->parameters.values()) value -= *old_value++;
    const std::string& name = after.components[i].name;
    const double change = ParameterNorm(difference, i);
    changes += fmt::format("{}:{:g} ", name, change);
    norms += fmt::format("{}:{:g} ", name, ParameterNorm(after, i));
    shares += fmt::format("{}:{:g} ", name, change == 0 ? 0 : change / ParameterNorm(before, i));
  }
  if (Verbosity() > 0)
    Log("The new network, with the changes in place of its parameters:\n{}", Describe(difference));
  Log("Parameter differences per layer are [ {}]", changes);
  Log("Norms of parameter matrices from <new-nnet-in> are [ {}]", norms);
  Log("Relative parameter differences per layer are [ {}]", shares);
}

}  // namespace jebena
