// A computation as a list of ops, for batches of any shape. Layers build one by calling functions on tensors.
#pragma once

#include <map>
#include <string>

#include "engine/op.h"

namespace jebena {

class Tensor;

// Far beyond any network; it keeps sums of times within an int.
constexpr int kLargestTimeOffset = 10000;

class Graph {
 public:
  static constexpr int kNone = -1;
  enum Type { kFloats, kIndices };

  // Some columns of a node, at another time, scaled, and added in at column `col`.
  struct Term {
    int SourceTime(int time) const { return fixed_time ? offset : time + offset; }

    int node;
    int first_col, cols, col = 0;
    int offset = 0;
    bool fixed_time = false;  // The same frame at all times.
    float scale = 1;
  };

  // It reads only earlier nodes: whole, as inputs, or in part, as terms.
  struct Node {
    std::string name;
    std::shared_ptr<const Op> op;  // Null for an input of the graph.
    int cols;
    Type type = kFloats;
    std::vector<int> inputs = {};
    std::vector<Term> terms = {};
    std::vector<int> parameters = {};
  };

  struct Port {
    std::string name;
    int node;
  };

  Tensor Input(const std::string& name, int cols, Type type = kFloats);
  void Output(const std::string& name, const Tensor& tensor);
  // The graph refers to the parameter, which must outlive it. Several ops may share one.
  Tensor Add(std::shared_ptr<const Op> op, const std::vector<Tensor>& inputs, int cols,
             Parameter* parameter = nullptr);
  Tensor Add(std::shared_ptr<const Op> op, const std::vector<Tensor>& inputs, int cols,
             std::span<Parameter* const> op_parameters);

  // What is added from here on has this name, and keys that follow from this number. Keys pick streams of
  // random numbers, so a layer's draws depend on no other layer.
  void Enter(std::string name, int number);
  int64_t NewKey() { return number_ + (int64_t{keys_given_[number_]++} << 32); }
  // Numbers a parameter, unless it has a number.
  int Declare(Parameter& parameter);

  // Throws if there is none.
  int OutputNode(std::string_view name) const;

  std::vector<Node> nodes;
  std::vector<Port> outputs;
  // By the parameters' numbers.
  std::vector<Parameter*> parameters;
  std::vector<std::string> parameter_names;
  std::vector<int64_t> parameter_keys;

 private:
  friend Tensor;

  std::string name_;
  int number_ = 0;
  std::map<int, int> keys_given_;
};

// A matrix of a graph under construction, with a row for each frame. Shifting, scaling, cutting and joining
// only note terms, which an op may then read without a copy.
class Tensor {
 public:
  Tensor(Graph& graph, int node);

  Graph& graph() const { return *graph_; }
  int cols() const { return cols_; }
  // Whether it is the whole of one node at one offset, and that offset.
  std::optional<int> AsShift() const;

  // As a node, so that several readers share one sum.
  Tensor Stored() const;
  int Node() const { return Stored().terms_[0].node; }

  // Frame t of the result is frame t + offset, or for all t frame `time`.
  Tensor Shifted(int offset) const;
  Tensor AtTime(int time) const;
  Tensor Cols(int first, int count) const;
  // What Append joined.
  std::vector<Tensor> Parts() const;

  friend Tensor operator*(float scale, Tensor x);
  friend Tensor Append(const std::vector<Tensor>& parts);
  friend Tensor Sum(const std::vector<Tensor>& terms);

 private:
  Graph* graph_;
  int cols_;
  std::vector<Graph::Term> terms_;  // Those of a part follow each other.
};

Tensor Append(const std::vector<Tensor>& parts);
Tensor Sum(const std::vector<Tensor>& terms);
inline Tensor operator+(const Tensor& a, const Tensor& b) { return Sum({a, b}).Stored(); }

}  // namespace jebena
