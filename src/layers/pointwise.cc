// Any formula of one input and no constants, under its name in lower case; and three ways to clip.
#include <cmath>

#include "layers/blocks.h"

namespace jebena {
namespace {

std::map<std::string, Formula> FormulasByName(float limit) {
  std::map<std::string, Formula> formulas = {{"relu", {Formula::kClip, 0, INFINITY}},
                                             {"clipped-relu", {Formula::kClip, 0, limit}},
                                             {"hard-tanh", {Formula::kClip, -1, 1}}};
  for (int kind = 0; kind < Formula::kKinds; ++kind) {
    if (Formula::kRows[kind].inputs != 1 || kind == Formula::kClip || kind == Formula::kScorePenalty)
      continue;
    std::string name = Formula::kRows[kind].name;
    for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
    formulas[name] = {static_cast<Formula::Kind>(kind)};
  }
  return formulas;
}

Tensor ApplyPointwise(Component& c, const Scope&, const Tensor& x) {
  const auto formulas = FormulasByName(c.settings.Float("limit"));
  const auto& name = c.settings.At<std::string>("function");
  if (!formulas.contains(name))
    Fail("the function {} is none of {}", Excerpt(name), Join(PointwiseFunctions(), ", "));
  if (name == "clipped-relu" && !(c.settings.Float("limit") > 0)) Fail("its limit must be positive");
  return Map(formulas.at(name), {x});
}

}  // namespace

std::vector<std::string> PointwiseFunctions() {
  std::vector<std::string> names;
  for (const auto& entry : FormulasByName(0)) names.push_back(entry.first);
  return names;
}

ComponentType PointwiseComponent() {
  return {.settings = {Setting::Dim("dim"), {"function", std::string("relu")}, {"limit", 20.0F}},
          .apply = ApplyPointwise,
          .layer_kind = "pointwise-layer"};
}

}  // namespace jebena
