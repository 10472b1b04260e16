// Summaries of models, with the field names of Kaldi's, which scripts search for.
#include "model/model.h"

namespace jebena {

std::string Describe(const Network& network) {
  std::string text;
  if (network.DimOf(Node::kOutput, "output") > 0) {
    const FrameContext context = ReachOf(network.Shapes()).context;
    text = fmt::format("left-context: {}\nright-context: {}\n", context.left, context.right);
  }
  text += fmt::format("num-parameters: {}\nmodulus: 1\n", network.NumParameters());
  for (const Node& node : network.nodes) {
    if (node.kind == Node::kOutput) {
      text += fmt::format("output-node name={} input={} dim={} objective={}", node.name,
                          node.input.ToString(), network.Dim(node), node.objective);
    } else {
      text += node.ToString();
    }
    if (node.kind == Node::kComponent) {
      text += fmt::format(" input-dim={} output-dim={}", network.Dim(node.input), network.Dim(node));
    }
    text += '\n';
  }
  for (const Component& c : network.components)
    text += fmt::format("component name={} type={}, input-dim={}, output-dim={}{}\n", c.name, c.type->name,
                        c.InputDim(), c.output_dim, c.Describe());
  return text;
}

std::string Describe(const NnetModel& model) {
  const Network& network = model.network;
  return fmt::format(
      "input-dim: {}\nivector-dim: {}\nnum-pdfs: {}\nprior-dimension: {}\n# Nnet info follows.\n{}",
      network.DimOf(Node::kInput, "input"), network.DimOf(Node::kInput, "ivector"),
      network.DimOf(Node::kOutput, "output"), model.priors.size(), Describe(network));
}

}  // namespace jebena
