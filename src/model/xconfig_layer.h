// What the function that expands a kind of layer works with.
#pragma once

#include <initializer_list>
#include <map>
#include <span>
#include <string>

#include "model/xconfig.h"
#include "model/xconfig_descriptor.h"

namespace jebena::xconfig {

using Values = std::map<std::string, std::string>;

// One line of xconfig. A cursor starts at the layer's input and moves to each component that is added; where
// it ends is the layer's output.
class Layer {
 public:
  Layer(std::string kind, Values settings, Scope& scope, ExpandedXconfig& result);

  const std::string& kind() const { return kind_; }
  const std::string& name() const { return Text("name"); }

  // Options. Each getter refuses a value of another type.
  bool Has(const std::string& option) const { return !Text(option).empty(); }
  const std::string& Text(const std::string& option) const { return settings_.at(option); }
  int Int(const std::string& option) const;
  int Dim(const std::string& option) const;
  double Number(const std::string& option) const;
  bool Flag(const std::string& option) const;
  // "a=1 b=2", of those numeric options that have a value.
  std::string Pass(std::initializer_list<const char*> options) const;

  // Adds a component and its node, both called name() + suffix. `options` follow the dimensions.
  void Map(const std::string& suffix, const std::string& type, int output_dim, const std::string& options);
  void Elementwise(const std::string& suffix, const std::string& type, const std::string& options = "");
  // The general form; `ref_options` replace `options` in ref.config.
  void Component(const std::string& suffix, const std::string& type, int output_dim,
                 const std::string& options, const std::string& ref_options);
  // A line that is the same in every config.
  void Line(const std::string& text);
  ExpandedXconfig& result() { return result_; }

  Signal cursor;

 private:
  std::string kind_;
  Values settings_;
  Scope& scope_;
  ExpandedXconfig& result_;
};

struct LayerKind {
  std::string_view name;
  // Those other than name and input: "dim" must be given, "scale=1" has a default, "rate=" may be left out.
  std::string options;
  void (*expand)(Layer&);
};

std::span<const LayerKind> KaldiLayerKinds();
std::span<const LayerKind> KaldiLstmKinds();
// Those that Kaldi lacks.
std::span<const LayerKind> OwnLayerKinds();

}  // namespace jebena::xconfig
