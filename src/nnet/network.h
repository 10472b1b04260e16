// A network as nnet3 structures it: named nodes that read each other through descriptors, and the components
// that they apply.
#pragma once

#include <string>
#include <vector>

#include "nnet/component.h"
#include "nnet/descriptor.h"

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

struct NamedComponent {
  std::string name;
  Component component;
};

struct Network {
  // Indices; these throw if there is no such name.
  int NodeIndex(std::string_view name) const;
  int ComponentIndex(std::string_view name) const;
  // The dimension of an input or output node; -1 if there is none.
  int DimOf(Node::Kind kind, std::string_view name) const;
  int Dim(const Node& node) const;
  int Dim(const Descriptor& descriptor) const;
  int64_t NumParameters() const;

  // The nodes that the given ones depend on, themselves included, each after those that it reads.
  std::vector<int> DependencyOrder(const std::vector<int>& targets) const;
  // Throws unless names resolve, dimensions agree and no node depends on itself.
  void Check() const;

  // Adds the nodes and components of a config file; one with a name that is taken replaces the old one.
  void AddConfig(const std::string& file, int seed);
  void AddConfigText(std::string_view text, int seed);
  static Network Read(Reader& in);
  void Write(Writer& out) const;

  // Calls use(name, component) for each component of one type.
  template <class Type, class Use>
  void ForEach(const Use& use) {
    for (NamedComponent& entry : components) {
      if (auto* component = std::get_if<Type>(&entry.component)) use(entry.name, *component);
    }
  }

  std::vector<Node> nodes;
  std::vector<NamedComponent> components;
};

// The frames of "input" that one frame of "output" needs on each side.
struct FrameContext {
  int left = 0, right = 0;
};
FrameContext ContextOf(const Network& network);

// The length of a whole sequence at each node of a dependency order, by node; 0 where it has shrunk to
// nothing.
std::vector<int> FramesOfNodes(const Network& network, const std::vector<int>& order, int input_frames);
// Whether the input is an image, with one value for each pixel. Such a network has a HeightSum.
bool TakesImages(const Network& network);
// As FramesOfNodes, for the height of an image. A plain sequence has height 1.
std::vector<int> HeightsOfNodes(const Network& network, const std::vector<int>& order, int input_height);

}  // namespace jebena
