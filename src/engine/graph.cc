#include "engine/graph.h"

#include "engine/sum.h"

namespace jebena {

Tensor Graph::Input(const std::string& name, int cols, Type type) {
  nodes.push_back({name, nullptr, cols, type});
  return {*this, static_cast<int>(nodes.size()) - 1};
}

void Graph::Output(const std::string& name, const Tensor& tensor) {
  outputs.push_back({name, tensor.Node()});
}

Tensor Graph::Add(std::shared_ptr<const Op> op, const std::vector<Tensor>& inputs, int cols,
                  Parameter* parameter) {
  return Add(std::move(op), inputs, cols, std::span(&parameter, parameter ? 1 : 0));
}

Tensor Graph::Add(std::shared_ptr<const Op> op, const std::vector<Tensor>& inputs, int cols,
                  std::span<Parameter* const> op_parameters) {
  Node node{.name = name_, .op = std::move(op), .cols = cols};
  for (Parameter* parameter : op_parameters) node.parameters.push_back(Declare(*parameter));
  for (const Tensor& input : inputs) {
    const bool has_indices = nodes[node.inputs.emplace_back(input.Node())].type == kIndices;
    if (has_indices != node.op->takes_indices() && !node.op->is_constant())
      Fail("{} takes {}", node.op->name(), has_indices ? "no indices" : "indices");
  }
  nodes.push_back(std::move(node));
  return {*this, static_cast<int>(nodes.size()) - 1};
}

void Graph::Enter(std::string name, int number) {
  name_ = std::move(name);
  number_ = number;
}

int Graph::Declare(Parameter& parameter) {
  const size_t place = std::ranges::find(parameters, &parameter) - parameters.begin();
  if (place == parameters.size()) {
    parameters.push_back(&parameter);
    parameter_names.push_back(name_ + (name_.empty() || parameter.name.empty() ? "" : ".") + parameter.name);
    parameter_keys.push_back(NewKey());
  }
  return static_cast<int>(place);
}

int Graph::OutputNode(std::string_view name) const {
  const auto port = std::ranges::find(outputs, name, &Port::name);
  if (port == outputs.end()) Fail("the network has no output node '{}'", name);
  return port->node;
}

Tensor::Tensor(Graph& graph, int node)
    : graph_(&graph), cols_(graph.nodes[node].cols), terms_{{node, 0, cols_}} {}

std::optional<int> Tensor::AsShift() const {
  const Graph::Term& term = terms_[0];
  if (terms_.size() > 1 || term.fixed_time || term.scale != 1 || term.cols != graph_->nodes[term.node].cols)
    return std::nullopt;
  return term.offset;
}

Tensor Tensor::Stored() const {
  if (AsShift() == 0) return *this;
  for (const Graph::Term& term : terms_) {
    if (graph_->nodes[term.node].type != Graph::kFloats) Fail("indices can only be looked up");
  }
  graph_->nodes.push_back({.name = graph_->name_, .op = SumOp(), .cols = cols_, .terms = terms_});
  return {*graph_, static_cast<int>(graph_->nodes.size()) - 1};
}

Tensor Tensor::Shifted(int offset) const {
  Tensor result = *this;
  for (Graph::Term& term : result.terms_) term.offset += term.fixed_time ? 0 : offset;
  return result;
}

Tensor Tensor::AtTime(int time) const {
  Tensor result = Shifted(time);
  for (Graph::Term& term : result.terms_) term.fixed_time = true;
  return result;
}

Tensor Tensor::Cols(int first, int count) const {
  JEBENA_CHECK(first >= 0 && count > 0 && count <= cols_ - first);
  Tensor result = terms_.size() == 1 ? *this : Stored();
  result.terms_[0].first_col += first;
  result.cols_ = result.terms_[0].cols = count;
  return result;
}

std::vector<Tensor> Tensor::Parts() const {
  std::vector<Tensor> parts;
  for (int col = -1; Graph::Term term : terms_) {
    if (std::exchange(col, term.col) != term.col) parts.emplace_back(*graph_, term.node).terms_.clear();
    term.col = 0;
    parts.back().cols_ = term.cols;
    parts.back().terms_.push_back(term);
  }
  return parts;
}

Tensor operator*(float scale, Tensor x) {
  for (Graph::Term& term : x.terms_) term.scale *= scale;
  return x;
}

Tensor Append(const std::vector<Tensor>& parts) {
  Tensor result = parts[0];
  for (const Tensor& part : std::span(parts).subspan(1)) {
    if (part.cols_ > INT32_MAX - result.cols_) Fail("a dimension is too large");
    for (const Graph::Term& term : part.terms_) result.terms_.emplace_back(term).col += result.cols_;
    result.cols_ += part.cols_;
  }
  return result;
}

Tensor Sum(const std::vector<Tensor>& terms) {
  Tensor result = terms[0];
  result.terms_.clear();
  for (const Tensor& term : terms) {
    if (term.cols_ != result.cols_) Fail("it sums tensors of dimensions {} and {}", result.cols_, term.cols_);
    const Tensor whole = term.terms_.back().col == 0 ? term : term.Stored();
    result.terms_.insert(result.terms_.end(), whole.terms_.begin(), whole.terms_.end());
  }
  return result;
}

}  // namespace jebena
