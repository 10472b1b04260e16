#include "nnet/edit.h"

#include <fnmatch.h>

#include <numeric>

#include "base/lines.h"
#include "base/log.h"
#include "base/overloaded.h"
#include "nnet/config_line.h"
#include "nnet/model.h"

namespace jebena {
namespace {

void SetRate(float rate, Affine& affine) { affine.learning_rate = rate * affine.learning_rate_factor; }

// Applies change(value, component) to the components that the line's name= pattern matches.
template <class Type, class Change>
void EditMatching(ConfigLine& line, const std::string& key, Network& network, const Change& change) {
  const auto pattern = line.Take<std::string>("name").value_or("*");
  const auto value = line.Need<float>(key);
  int count = 0;
  network.ForEach<Type>([&](const std::string& name, Type& component) {
    if (fnmatch(pattern.c_str(), name.c_str(), 0) != 0) return;
    change(value, component);
    ++count;
  });
  Log("Set {} to {:g} for {} components", key, value, count);
}

void ApplyEdit(const std::string& text, Network& network) {
  ConfigLine line(text);
  if (line.kind() == "set-learning-rate") {
    EditMatching<Affine>(line, "learning-rate", network, SetRate);
  } else if (line.kind() == "set-learning-rate-factor") {
    EditMatching<Affine>(line, "learning-rate-factor", network,
                         [](float factor, Affine& c) { c.learning_rate_factor = factor; });
  } else if (line.kind() == "set-dropout-proportion") {
    EditMatching<Dropout>(line, "proportion", network, [](float share, Dropout& c) { c.proportion = share; });
  } else if (!line.kind().empty()) {
    Fail("the edit {} is not supported", Excerpt(line.kind()));
  }
  line.RefuseLeftovers();
}

}  // namespace

void CheckSameStructure(const Network& a, const Network& b) {
  if (a.nodes != b.nodes || a.components.size() != b.components.size())
    Fail("the networks have different nodes");
  for (size_t i = 0; i < a.components.size(); ++i) {
    const Component &x = a.components[i].component, &y = b.components[i].component;
    const auto* affine = std::get_if<Affine>(&x);
    if (a.components[i].name != b.components[i].name || TypeName(x) != TypeName(y) ||
        InputDim(x) != InputDim(y) || OutputDim(x) != OutputDim(y) ||
        !std::ranges::equal(TimeOffsets(x), TimeOffsets(y)) ||
        (!std::holds_alternative<ElementDropout>(x) && DescribeSettings(x) != DescribeSettings(y)) ||
        (affine != nullptr && affine->has_bias != std::get<Affine>(y).has_bias)) {
      Fail("the networks differ in the type or shape of component '{}'", a.components[i].name);
    }
  }
}

void ScaleBatchNormCounts(float scale, Network& network) {
  network.ForEach<BatchNorm>([&](const std::string&, BatchNorm& c) {
    if (!c.test_mode) c.count *= std::abs(scale);
  });
}

void ScaleNetwork(float scale, Network& network) {
  for (NamedComponent& entry : network.components) {
    if (!IsTrainable(entry.component)) continue;
    for (float& value : ParametersOf(entry.component)->values()) value *= scale;
  }
  network.ForEach<Nonlinearity>([&](const std::string&, Nonlinearity& c) {
    for (double* count : {&c.count, &c.dims_repaired, &c.dims_processed, &c.output_gradient_count})
      *count *= std::abs(scale);
  });
  network.ForEach<BatchNorm>([&](const std::string&, BatchNorm& c) { c.count *= std::abs(scale); });
}

void AddNetwork(float scale, const Network& other, Network& sum) {
  CheckSameStructure(sum, other);
  const auto add = Overloaded{[&](Nonlinearity& to, const Nonlinearity& from) {
                                to.AddStatistics(scale * from.count, from.mean_value, from.mean_slope);
                                to.dims_repaired += scale * from.dims_repaired;
                                to.dims_processed += scale * from.dims_processed;
                              },
                              [&](BatchNorm& to, const BatchNorm& from) {
                                to.AddStatistics(scale * from.count, from.mean, from.variance);
                              },
                              [](auto&, const auto&) {}};
  for (size_t i = 0; i < sum.components.size(); ++i) {
    std::visit([&]<class Type>(Type& to) { add(to, std::get<Type>(other.components[i].component)); },
               sum.components[i].component);
    if (!IsTrainable(sum.components[i].component)) continue;
    const float* from = ParametersOf(other.components[i].component)->data();
    for (float& value : ParametersOf(sum.components[i].component)->values()) value += scale * *from++;
  }
}

Network AverageNetworks(const std::vector<std::string>& files, std::vector<float> weights) {
  if (weights.empty()) weights.assign(files.size(), 1);
  if (weights.size() != files.size())
    Fail("there are {} weights for {} models", weights.size(), files.size());
  const float total = std::accumulate(weights.begin(), weights.end(), 0.0F);
  if (!(total > 0)) Fail("the weights must have a positive sum");
  Network average = ReadNetwork(files[0]);
  ScaleNetwork(weights[0] / total, average);
  for (size_t i = 1; i < files.size(); ++i) {
    const Network next = ReadNetwork(files[i]);
    InContext(files[0] + " and " + files[i], [&] { AddNetwork(weights[i] / total, next, average); });
  }
  return average;
}

void ResetStatistics(Network& network) {
  ScaleBatchNormCounts(0, network);
  network.ForEach<Nonlinearity>([](const std::string&, Nonlinearity& c) {
    c.count = c.dims_repaired = c.dims_processed = 0;
    if (c.kind != Nonlinearity::kRelu) return;
    c.mean_value.assign(c.dim, 0);
    c.mean_slope.assign(c.dim, 0);
  });
}

void EditOptions::Register(Options& options) {
  options.Add("nnet-config", &nnet_config,
              "A config whose nodes and components are added, or replace others");
  options.Add("learning-rate", &learning_rate,
              "If not negative, the rate of every component, before its factor");
  options.Add("edits", &edits,
              "Separated by semicolons: set-learning-rate, set-learning-rate-factor, set-dropout-proportion");
  options.Add("edits-config", &edits_config, "A file of edits, one on a line");
  options.Add("scale", &scale, "Multiply the parameters by this");
  options.Add("prepare-for-test", &prepare_for_test, "Put batch norm and dropout in test mode");
  options.Add("batchnorm-test-mode", &batchnorm_test_mode, "Put batch norm in test mode");
}

void EditOptions::Apply(Network& network) const {
  if (!nnet_config.empty()) network.AddConfig(nnet_config, 0);
  if (learning_rate >= 0)
    network.ForEach<Affine>([&](const std::string&, Affine& c) { SetRate(learning_rate, c); });
  if (!edits_config.empty())
    ForEachLine(edits_config, [&](const std::string& line) { ApplyEdit(line, network); });
  for (const std::string& edit : Split(edits, ";")) InContext("--edits", [&] { ApplyEdit(edit, network); });
  if (scale != 1) ScaleNetwork(scale, network);
  if (prepare_for_test || batchnorm_test_mode) {
    network.ForEach<BatchNorm>([](const std::string&, BatchNorm& c) { c.test_mode = true; });
  }
  if (!prepare_for_test) return;
  network.ForEach<Dropout>([](const std::string&, Dropout& c) { c.test_mode = true; });
  network.ForEach<TimeMask>([](const std::string&, TimeMask& c) { c.test_mode = true; });
}

}  // namespace jebena
