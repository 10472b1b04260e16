#include "model/lora.h"

#include <cmath>

#include "layers/blocks.h"
#include "matrix/linalg.h"

namespace jebena {

void AddLora(int rank, int seed, std::span<Component> components) {
  if (rank < 1 || rank > 1024) Fail("the rank of LoRA must be from 1 to 1024, and not {}", rank);
  const auto is_adapted = [](std::string_view name) {
    return name.ends_with(".query") || name.ends_with(".value") || name.ends_with(".q_proj") ||
           name.ends_with(".v_proj");
  };
  for (Component& component : components) {
    Random random = Random(seed, "lora").For(component.name);
    const Scope scope(component.parameters, &random);
    for (size_t i = 0, count = component.parameters.size(); i < count; ++i) {
      Parameter& whole = component.parameters[i];
      if (std::exchange(whole.rules.rate_factor, 0) == 0 || !is_adapted(whole.name)) continue;
      const int inputs = whole.weight_cols();
      scope[whole.name][kLoraDown].GetProduct(rank, inputs, [&](MatrixView a, Random& own) {
        FillUniform(a, 1 / std::sqrt(static_cast<float>(inputs)), own);
      });
      scope[whole.name][kLoraUp].GetProduct(whole.values.rows(), rank, [](MatrixView, Random&) {});
    }
  }
}

void MergeLora(Network& network) {
  for (Component& component : network.components) {
    const Scope scope(component.parameters, nullptr);
    for (Parameter& whole : component.parameters) {
      const Parameter *a = scope[whole.name][kLoraDown].Find(), *b = scope[whole.name][kLoraUp].Find();
      if (a != nullptr)
        Gemm(1, b->values, kPlain, a->values, kPlain, 1, whole.values.Cols(0, a->values.cols()));
    }
    std::erase_if(component.parameters, [](const Parameter& p) {
      return p.name.ends_with(kLoraDown) || p.name.ends_with(kLoraUp);
    });
  }
}

}  // namespace jebena
