#include "model/changes.h"

#include <cmath>

#include "base/log.h"
#include "model/edit.h"
#include "model/model.h"

namespace jebena {
namespace {

double ParameterNorm(const Network& network, size_t component) {
  double squares = 0;
  for (const Parameter& parameter : network.components[component].parameters) {
    for (const double value : parameter.values.values()) squares += value * value;
  }
  return std::sqrt(squares);
}

}  // namespace

void LogParameterChanges(const Network& before, const Network& after) {
  CheckSameStructure(before, after);
  Network difference = after;
  std::string changes, norms, shares;
  for (size_t i = 0; i < after.components.size(); ++i) {
    if (!after.components[i].is_trainable()) continue;
    for (size_t k = 0; k < after.components[i].parameters.size(); ++k) {
      const float* old_value = before.components[i].parameters[k].values.data();
      for (float& value : difference.components[i].parameters[k].values.values()) value -= *old_value++;
    }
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
