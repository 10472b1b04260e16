// The one kind of model, whatever trains it. It has nnet3's structure: named nodes that read each other
// through descriptors, and the components that they apply.
#pragma once

#include <string>
#include <vector>

#include "engine/extent.h"
#include "layers/component.h"
#include "model/descriptor.h"

namespace jebena {

struct Node {
  enum Kind { kInput, kComponent, kDimRange, kOutput };

  // Its line in a config.
  std::string ToString() const;
  bool operator==(const Node&) const = default;

  Kind kind = kInput;
  std::string name;
  Descriptor input;  // A dim range has one plain term.
  std::string component;
  int dim = 0, dim_offset = 0;  // Of inputs and dim ranges.
  std::string objective = "linear";
};

constexpr const char* kCutPort = "cut";

struct Network {
  // Indices; these throw if there is no such name.
  int NodeIndex(std::string_view name) const;
  int ComponentIndex(std::string_view name) const;
  // The dimension of an input or output node; -1 if there is none.
  int DimOf(Node::Kind kind, std::string_view name) const;
  int Dim(const Node& node) const;
  int Dim(const Descriptor& descriptor) const;
  int64_t NumParameters() const;
  // Whether a sequence's result depends on the others in its training batch, which then cannot be split.
  bool HasBatchNorm() const;

  // For an Engine. The graph refers to the components, which must stay as they are while it is in use.
  // If a node is named, it becomes the output kCutPort, and those behind it read the input of that name.
  Graph Compile(const std::string& cut_at = "");
  // The same graph, for questions about shapes.
  Graph Shapes(const std::string& cut_at = "") const { return const_cast<Network*>(this)->Compile(cut_at); }

  // The nodes that the given ones depend on, themselves included, each after those that it must have.
  std::vector<int> DependencyOrder(const std::vector<int>& targets) const;
  // Throws unless names resolve, dimensions agree and every cycle is one of Kaldi's LSTMs.
  void Check() const;

  // Adds the nodes and components of a config file; one with a name that is taken replaces the old one.
  void AddConfig(const std::string& file, int seed);
  void AddConfigText(std::string_view text, int seed);
  static Network Read(Reader& in);
  void Write(Writer& out) const;

  std::vector<Node> nodes;
  std::vector<Component> components;
};

}  // namespace jebena
