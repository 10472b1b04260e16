// Each form is matched from the node that gives the cells. Names count for nothing.
#include "model/kaldi_lstm.h"

#include "layers/kaldi_weights.h"

namespace jebena {
namespace {

using Terms = std::vector<Term>;

class Matcher {
 public:
  explicit Matcher(Network& network) : network_(network) {}

  bool Is(const Node& node, std::string_view type) const {
    return node.kind == Node::kComponent && ComponentOf(node).type->name == type;
  }

  //   z = W [x r'],   [c m] = cells(z, c', masks),   y = P m,   [c' r'] = truncation(c, r).
  KaldiLstm Fast(const Node& nonlinearity) {
    Component& cells = ComponentOf(Take({nonlinearity.name}, "LstmNonlinearityComponent"));
    const Settings& s = cells.settings;
    op_.cells = cells.UnitCount();
    op_.peepholes = {&cells.parameters[0]};
    for (int i = 0; i < PeepholeStep::kSquashes; ++i) {
      op_.squashes[i] = {
          &cells.statistics[i],
          s.Float(i == 2 || i == 4 ? "tanh-self-repair-threshold" : "sigmoid-self-repair-threshold"),
          s.Float("self-repair-scale")};
    }
    const Terms inputs = Appended(nonlinearity, s.Flag("use-dropout") ? 3 : 2);
    if (s.Flag("use-dropout"))
      TakeDropout(Take(inputs[2], "DropoutMaskComponent"), PeepholeLstm::Dropout::kFramesButNotBothOfIAndF);
    const Term r = TakeGates(inputs[0], PeepholeStep::kGates);
    const Term truncated = TakeRange(Delayed(inputs[1]), 0, op_.cells);
    Expect(TakeRange(r, op_.cells, op_.recurrent) == truncated, r.node);
    const Node& truncation = TakeTruncation(truncated, 0, op_.cells + op_.recurrent);
    const Term both{nonlinearity.name};
    if (truncation.input == Descriptor{{{both}}}) {
      const auto m = std::ranges::find_if(network_.nodes, [&](const Node& node) {
        return node.kind == Node::kDimRange && node.input == truncation.input && node.dim_offset == op_.cells;
      });
      Expect(m != network_.nodes.end(), truncation.name);
      TakeRange({lstm_.output = m->name}, op_.cells, op_.cells);
    } else {
      const Terms state = Appended(truncation, 2);
      Expect(TakeRange(state[0], 0, op_.cells) == both &&
                 TakeRange(TakeProjection(state[1]), op_.cells, op_.cells) == both,
             truncation.name);
    }
    return lstm_;
  }

  //   c = truncation(f c' + i g),   m = o tanh(c),   y = P m,   r' = truncation(r),
  // with a node for each product, gate and peephole.
  KaldiLstm Spelt(const Node& cell) {
    const Term c{cell.name};
    op_.cells = network_.Dim(cell);
    const Terms sum = Summed(TakeTruncation(c, 0, op_.cells), 2);
    op_.cell_scale = std::exchange(op_.truncations[0].scale, 1);
    const Terms held = TakeProduct(sum[0]), let_in = TakeProduct(sum[1]);
    Expect(Delayed(held[1]) == c, cell.name);
    const Term r = TakeGate(let_in[0], 0, held[1]);
    Expect(TakeGate(held[0], 1, held[1]) == r && TakeGates(Only(TakeSquash(let_in[1], 2)), 1) == r,
           cell.name);
    const Term state = Only(TakeTruncation(r, op_.cells, op_.recurrent));
    const Term m =
        NodeOf(state).kind == Node::kDimRange ? TakeProjection(state) : Term{lstm_.output = state.node};
    const Terms output = TakeProduct(m);
    Expect(TakeGate(output[0], 3, c) == r && Only(TakeSquash(output[1], 4)) == c, m.node);
    Expect(dropped_gates_ == 0 || dropped_gates_ == PeepholeStep::kPeepholes, cell.name);
    return lstm_;
  }

 private:
  static void Expect(bool holds, const std::string& node) {
    if (!holds)
      Fail("'{}' is part of a recurrence that is not supported; those of Kaldi's LSTM layers are", node);
  }
  const Node& NodeOf(const Term& term) const { return network_.nodes[network_.NodeIndex(term.node)]; }
  Component& ComponentOf(const Node& node) const {
    return network_.components[network_.ComponentIndex(node.component)];
  }

  static Terms Appended(const Node& node, size_t count) {
    Terms terms;
    for (const Terms& part : node.input.parts) terms.insert(terms.end(), part.begin(), part.end());
    Expect(terms.size() == count && node.input.parts.size() == count, node.name);
    return terms;
  }
  static Terms Summed(const Node& node, size_t count) {
    Expect(node.input.parts.size() == 1 && node.input.parts[0].size() == count, node.name);
    return node.input.parts[0];
  }
  static Term Only(const Node& node) { return Summed(node, 1)[0]; }

  // The same term, at the present frame.
  Term Delayed(const Term& term) {
    if (op_.delay == 0) op_.delay = term.offset;
    Expect(op_.delay != 0 && term == Term{.node = term.node, .offset = op_.delay, .optional = true},
           term.node);
    return {term.node};
  }

  // The functions that take a node make it a part of the LSTM. With no type, it is a range of columns.
  const Node& Take(const Term& term, std::string_view type) {
    const Node& node = NodeOf(term);
    Expect(term == Term{term.node} && (type.empty() ? node.kind == Node::kDimRange : Is(node, type)),
           node.name);
    lstm_.nodes.insert(node.name);
    return node;
  }

  Term TakeRange(const Term& term, int first, int count) {
    const Node& node = Take(term, "");
    Expect(node.dim_offset == first && node.dim == count, node.name);
    return Only(node);
  }

  Terms TakeProduct(const Term& term) {
    const Node& node = Take(term, "ElementwiseProductComponent");
    Expect(network_.Dim(node) == op_.cells, node.name);
    return Appended(node, 2);
  }

  const Node& TakeAffine(const Term& term) {
    return Take(term,
                Is(NodeOf(term), "AffineComponent") ? "AffineComponent" : "NaturalGradientAffineComponent");
  }

  // Returns r.
  Term TakeGates(const Term& term, int gates) {
    const Node& node = TakeAffine(term);
    Descriptor x = node.input;
    Expect(x.parts.size() > 1 && x.parts.back().size() == 1 && network_.Dim(node) == gates * op_.cells,
           node.name);
    Term r = Delayed(x.parts.back()[0]);
    x.parts.pop_back();
    Expect(op_.gates.empty() || x == lstm_.input, node.name);
    lstm_.input = x;
    op_.recurrent = network_.Dim(NodeOf(r));
    op_.gates.push_back(&ComponentOf(node).parameters[0]);
    return r;
  }

  // From r, and returns m.
  Term TakeProjection(const Term& r) {
    const Node& node = TakeAffine(TakeRange(r, 0, op_.recurrent));
    op_.projection = &ComponentOf(node).parameters[0];
    lstm_.output = node.name;
    return Only(node);
  }

  const Node& TakeTruncation(const Term& term, int first, int count) {
    const Node& node = Take(term, "BackpropTruncationComponent");
    Expect(network_.Dim(node) == count, node.name);
    const Settings& s = ComponentOf(node).settings;
    const auto limit = [&](const char* name) { return s.Float(name) > 0 ? s.Float(name) : INFINITY; };
    op_.truncations.push_back({first, count, s.Float("scale"), limit("clipping-threshold"),
                               limit("zeroing-threshold"), s.Int("zeroing-interval"),
                               s.Int("recurrence-interval")});
    return node;
  }

  void TakeDropout(const Node& node, PeepholeLstm::Dropout::Kind kind) {
    const Settings& s = ComponentOf(node).settings;
    if (s.Flag("test-mode")) kind = PeepholeLstm::Dropout::kTestMode;
    const float proportion = s.Float("dropout-proportion");
    Expect(dropped_gates_++ == 0 || (op_.dropout.kind == kind && op_.dropout.proportion == proportion),
           node.name);
    op_.dropout = {kind, proportion};
  }

  const Node& TakeSquash(const Term& term, int place) {
    const bool is_tanh = place == 2 || place == 4;
    const Node& node = Take(term, is_tanh ? "TanhComponent" : "SigmoidComponent");
    Component& c = ComponentOf(node);
    const float given = c.settings.Float("self-repair-lower-threshold"), usual = is_tanh ? 0.2F : 0.05F;
    op_.squashes[place] = {&c.statistics[0], given == kUnsetThreshold ? usual : given,
                           c.settings.Float("self-repair-scale")};
    return node;
  }

  // dropout(sigmoid(W [x r'] + w `peeped`)). Returns r.
  Term TakeGate(Term term, int place, const Term& peeped) {
    if (Is(NodeOf(term), "DropoutComponent")) {
      const Node& dropout = Take(term, "DropoutComponent");
      const bool by_frame = ComponentOf(dropout).settings.Flag("dropout-per-frame");
      TakeDropout(dropout, by_frame ? PeepholeLstm::Dropout::kFrames : PeepholeLstm::Dropout::kElements);
      term = Only(dropout);
    }
    const Terms sum = Summed(TakeSquash(term, place), 2);
    const Node& peephole = Take(sum[1], "NaturalGradientPerElementScaleComponent");
    Expect(Only(peephole) == peeped, peephole.name);
    op_.peepholes.push_back(&ComponentOf(peephole).parameters[0]);
    return TakeGates(sum[0], 1);
  }

  Network& network_;
  KaldiLstm lstm_;
  PeepholeLstm& op_ = lstm_.op;
  int dropped_gates_ = 0;
};

}  // namespace

std::vector<KaldiLstm> FindKaldiLstms(Network& network, const std::vector<int>& nodes) {
  std::vector<KaldiLstm> lstms;
  for (const int index : nodes) {
    const Node& node = network.nodes[index];
    Matcher matcher(network);
    if (matcher.Is(node, "LstmNonlinearityComponent")) {
      lstms.push_back(matcher.Fast(node));
    } else if (matcher.Is(node, "BackpropTruncationComponent") && node.input.parts[0].size() == 2) {
      lstms.push_back(matcher.Spelt(node));
    }
  }
  return lstms;
}

}  // namespace jebena
