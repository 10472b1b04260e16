// Small networks for the tests of the engine and the trainer.
#pragma once

#include "model/network.h"
#include "support/support.h"

namespace jebena {

inline Network NetworkFrom(const std::string& config, int seed = 1) {
  const ScratchFolder folder;
  Network network;
  network.AddConfig(folder.Put("config", config), seed);
  return network;
}

inline Parameter& WeightsOf(Network& network, int component) {
  return network.components[component].parameters[0];
}

// The two lines of a component and its node.
inline std::string Layer(const std::string& name, const std::string& type, const std::string& input) {
  return fmt::format("component name={0} type={1}\ncomponent-node name={0} component={0} input={2}\n", name,
                     type, input);
}

// Six inputs; a TDNN layer, two TDNN-F layers, and chain and cross-entropy outputs of `pdfs` each.
inline std::string SmallTdnnfConfig(int pdfs) {
  std::string config =
      "input-node name=input dim=6\n" +
      Layer("a1", "NaturalGradientAffineComponent input-dim=18 output-dim=20 max-change=0.75",
            "Append(Offset(input, -1), input, Offset(input, 1))") +
      Layer("r1", "RectifiedLinearComponent dim=20 self-repair-scale=1e-5", "a1") +
      Layer("n1", "BatchNormComponent dim=20", "r1");
  for (const auto& [i, stride] : {std::pair{2, 1}, {3, 3}}) {
    const auto name = [i = i](char kind, int back = 0) { return fmt::format("{}{}", kind, i - back); };
    config +=
        Layer(name('l'),
              fmt::format("TdnnComponent input-dim=20 output-dim=7 use-bias=false time-offsets=-{},0 "
                          "orthonormal-constraint=-1 l2-regularize=0.01",
                          stride),
              name('n', 1)) +
        Layer(name('a'), fmt::format("TdnnComponent input-dim=7 output-dim=20 time-offsets=0,{}", stride),
              name('l')) +
        Layer(name('r'), "RectifiedLinearComponent dim=20", name('a')) +
        Layer(name('b'), "BatchNormComponent dim=20", name('r')) +
        Layer(name('d'), "GeneralDropoutComponent dim=20 dropout-proportion=0 continuous=true", name('b')) +
        Layer(name('n'), "NoOpComponent dim=20",
              fmt::format("Sum(Scale(0.66, {}), {})", name('n', 1), name('d')));
  }
  return config +
         Layer("chain", fmt::format("NaturalGradientAffineComponent input-dim=20 output-dim={}", pdfs),
               "n3") +
         Layer("xent", fmt::format("LinearComponent input-dim=20 output-dim={}", pdfs), "n3") +
         Layer("softmax", fmt::format("LogSoftmaxComponent dim={}", pdfs), "xent") +
         "output-node name=output input=chain\noutput-node name=output-xent input=softmax\n";
}

}  // namespace jebena
