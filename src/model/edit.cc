#include "model/edit.h"

#include <fnmatch.h>

#include <numeric>

#include "base/lines.h"
#include "base/log.h"
#include "layers/config_line.h"
#include "model/model.h"

namespace jebena {
namespace {

void SetRate(float rate, Component& component) {
  for (Parameter& p : component.parameters) p.rules.rate = rate * p.rules.rate_factor;
}

void SetRateFactor(float factor, Component& component) {
  for (Parameter& p : component.parameters) p.rules.rate_factor = factor;
}

void RenameNode(const std::string& old_name, const std::string& new_name, Network& network) {
  network.nodes[network.NodeIndex(old_name)].name = new_name;
  for (Node& node : network.nodes) {
    for (std::vector<Term>& part : node.input.parts) {
      for (Term& term : part) term.node = term.node == old_name ? new_name : term.node;
    }
  }
  network.Check();
}

void RemoveOrphanNodes(bool inputs_too, Network& network) {
  std::vector<int> roots;
  for (int i = 0; const Node& node : network.nodes) {
    if (node.kind == Node::kOutput || (node.kind == Node::kInput && !inputs_too)) roots.push_back(i);
    ++i;
  }
  std::vector<int> needed = network.DependencyOrder(roots);
  std::ranges::sort(needed);
  std::vector<Node> kept;
  for (const int index : needed) kept.push_back(network.nodes[index]);
  network.nodes = std::move(kept);
}

void RemoveOrphanComponents(Network& network) {
  std::erase_if(network.components, [&](const Component& c) {
    return std::ranges::count(network.nodes, c.name, &Node::component) == 0;
  });
}

void ApplyEdit(const std::string& text, Network& network) {
  ConfigLine line(text);
  // Changes those of the components that the line's name= pattern matches.
  const auto edit = [&](const char* key, bool (*applies)(const Component&),
                        void (*change)(float, Component&)) {
    const auto pattern = line.Take<std::string>("name").value_or("*");
    const auto value = line.Need<float>(key);
    int count = 0;
    for (Component& component : network.components) {
      if (!applies(component) || fnmatch(pattern.c_str(), component.name.c_str(), 0) != 0) continue;
      change(value, component);
      ++count;
    }
    Log("Set {} to {:g} for {} components", key, value, count);
  };
  const auto learns = [](const Component& c) { return c.is_trainable(); };
  if (line.kind() == "set-learning-rate") {
    edit("learning-rate", learns, SetRate);
  } else if (line.kind() == "set-learning-rate-factor") {
    edit("learning-rate-factor", learns, SetRateFactor);
  } else if (line.kind() == "set-dropout-proportion") {
    edit(
        "proportion", [](const Component& c) { return c.settings.Has("dropout-proportion"); },
        [](float share, Component& c) { c.settings.At<float>("dropout-proportion") = share; });
  } else if (line.kind() == "rename-node") {
    RenameNode(line.Need<std::string>("old-name"), line.Need<std::string>("new-name"), network);
  } else if (line.kind() == "remove-output-nodes") {
    const auto pattern = line.Need<std::string>("name");
    std::erase_if(network.nodes, [&](const Node& node) {
      return node.kind == Node::kOutput && fnmatch(pattern.c_str(), node.name.c_str(), 0) == 0;
    });
  } else if (line.kind() == "remove-orphan-components") {
    RemoveOrphanComponents(network);
  } else if (line.kind() == "remove-orphan-nodes" || line.kind() == "remove-orphans") {
    RemoveOrphanNodes(line.Take<bool>("remove-orphan-inputs").value_or(false), network);
    if (line.kind() == "remove-orphans") RemoveOrphanComponents(network);
  } else if (!line.kind().empty()) {
    Fail("the edit {} is not supported", Excerpt(line.kind()));
  }
  line.RefuseLeftovers();
}

void ForStatistics(Network& network, FunctionRef<void(Statistics&, int dim)> use) {
  for (Component& component : network.components) {
    for (Statistics& statistics : component.statistics) use(statistics, component.UnitCount());
  }
}

}  // namespace

void CheckSameStructure(const Network& a, const Network& b) {
  if (a.nodes != b.nodes || a.components.size() != b.components.size())
    Fail("the networks have different nodes");
  for (size_t i = 0; i < a.components.size(); ++i) {
    if (a.components[i].name != b.components[i].name || !a.components[i].IsLike(b.components[i]))
      Fail("the networks differ in the type or shape of component '{}'", a.components[i].name);
  }
}

void ScaleBatchNormCounts(float scale, Network& network) {
  ForStatistics(network, [&](Statistics& s, int) {
    if (s.kind == Statistics::kMoments && !s.fixed) s.count *= std::abs(scale);
  });
}

void ScaleNetwork(float scale, Network& network) {
  for (Component& component : network.components) {
    for (Parameter& parameter : component.parameters) {
      if (parameter.frozen()) continue;
      for (float& value : parameter.values.values()) value *= scale;
    }
  }
  ForStatistics(network, [&](Statistics& s, int) {
    for (double* count : {&s.count, &s.dims_repaired, &s.dims_processed, &s.gradient_count})
      *count *= std::abs(scale);
  });
}

void AddNetwork(float scale, Network other, Network& sum) {
  if (sum.nodes.empty()) return ScaleNetwork(scale, sum = std::move(other));
  CheckSameStructure(sum, other);
  for (size_t i = 0; i < sum.components.size(); ++i) {
    const Component& from = other.components[i];
    for (size_t k = 0; Statistics & to : sum.components[i].statistics) {
      const Statistics& more = from.statistics[k++];
      to.Add(scale * more.count, more.mean, more.second);
      to.dims_repaired += scale * more.dims_repaired;
      to.dims_processed += scale * more.dims_processed;
    }
    for (size_t k = 0; Parameter & to : sum.components[i].parameters) {
      const float* more = from.parameters[k++].values.data();
      if (to.frozen()) continue;
      for (float& value : to.values.values()) value += scale * *more++;
    }
  }
}

Network AverageNetworks(const std::vector<std::string>& files, std::vector<float> weights) {
  if (weights.empty()) weights.assign(files.size(), 1);
  if (weights.size() != files.size())
    Fail("there are {} weights for {} models", weights.size(), files.size());
  const float total = std::accumulate(weights.begin(), weights.end(), 0.0F);
  if (!(total > 0)) Fail("the weights must have a positive sum");
  Network average;
  for (size_t i = 0; i < files.size(); ++i) {
    Network next = ReadNetwork(files[i]);
    InContext(files[0] + " and " + files[i],
              [&] { AddNetwork(weights[i] / total, std::move(next), average); });
  }
  return average;
}

void ResetStatistics(Network& network) {
  ForStatistics(network, [](Statistics& s, int dim) {
    if (!s.fixed) s.count = s.dims_repaired = s.dims_processed = 0;
    if (s.kind == Statistics::kSlopes) s.mean = s.second = std::vector<float>(dim);
  });
}

void EditOptions::Register(Options& options) {
  options.Add("nnet-config", &nnet_config,
              "A config whose nodes and components are added, or replace others");
  options.Add("learning-rate", &learning_rate,
              "If not negative, the rate of every component, before its factor");
  options.Add("edits", &edits,
              "Separated by semicolons: set-learning-rate, set-learning-rate-factor, set-dropout-proportion, "
              "rename-node, remove-output-nodes, remove-orphans");
  options.Add("edits-config", &edits_config, "A file of edits, one on a line");
  options.Add("scale", &scale, "Multiply the parameters by this");
  options.Add("prepare-for-test", &prepare_for_test, "Put batch norm and dropout in test mode");
  options.Add("batchnorm-test-mode", &batchnorm_test_mode, "Put batch norm in test mode");
}

void EditOptions::Apply(Network& network) const {
  if (!nnet_config.empty()) network.AddConfig(nnet_config, 0);
  for (Component& component : network.components) {
    if (learning_rate >= 0) SetRate(learning_rate, component);
  }
  if (!edits_config.empty())
    ForEachLine(edits_config, [&](const std::string& line) { ApplyEdit(line, network); });
  for (const std::string& edit : Split(edits, ";")) InContext("--edits", [&] { ApplyEdit(edit, network); });
  if (scale != 1) ScaleNetwork(scale, network);
  if (prepare_for_test || batchnorm_test_mode)
    ForStatistics(network, [](Statistics& s, int) { s.fixed = s.kind == Statistics::kMoments; });
  for (Component& component : network.components) {
    if (prepare_for_test && component.settings.Has("test-mode"))
      component.settings.At<bool>("test-mode") = true;
  }
}

}  // namespace jebena
