// Kaldi's kinds of LSTM, under the names that it gives their nodes and components.
#include <fmt/format.h>

#include "base/error.h"
#include "model/xconfig_layer.h"

namespace jebena::xconfig {
namespace {

// Writes lines in which @ stands for the layer's name and a dot.
struct LstmWriter {
  explicit LstmWriter(Layer& line)
      : layer(line), x(line.cursor), cells(line.Dim("cell-dim")), delay(line.Int("delay")) {
    if (delay == 0) Fail("delay must not be 0");
    if (!projects()) return;
    recurrent = layer.Has("recurrent-projection-dim") ? layer.Dim("recurrent-projection-dim")
                                                      : std::max(cells / 4, 1);
    outputs =
        recurrent +
        (layer.Has("non-recurrent-projection-dim") ? layer.Dim("non-recurrent-projection-dim") : recurrent);
  }

  bool projects() const { return layer.kind().find("lstmp") != std::string::npos; }
  bool drops() const { return projects() && layer.Number("dropout-proportion") != -1; }

  void Component(std::string_view name, std::string_view type, const std::string& options) const {
    Line(fmt::format("component name=@{} type={} {}", name, type, options));
  }
  void Learner(std::string_view name, std::string_view type, const std::string& dims,
               const char* options) const {
    Component(name, type, fmt::format("{} {} {}", dims, layer.Text(options), layer.Pass({"l2-regularize"})));
  }
  void Affine(std::string_view name, int inputs, int64_t results) const {
    Learner(name, "NaturalGradientAffineComponent",
            fmt::format("input-dim={} output-dim={}", inputs, results), "ng-affine-options");
  }
  void Truncation(std::string_view name, int dim) const {
    const double decay = layer.Number("decay-time"), scale = decay < 0 ? 1 : 1 - std::abs(delay) / decay;
    if (!(scale > 0)) Fail("decay-time must be longer than the delay");
    Component(name, "BackpropTruncationComponent",
              fmt::format("dim={} {} recurrence-interval={} scale={}", dim,
                          layer.Pass({"clipping-threshold", "zeroing-threshold", "zeroing-interval"}),
                          std::abs(delay), scale));
  }
  void Node(std::string_view name, std::string_view component, const std::string& input) const {
    Line(fmt::format("component-node name=@{} component=@{} input={}", name, component, input));
  }
  void Range(std::string_view name, std::string_view of, int first, int count) const {
    Line(fmt::format("dim-range-node name=@{} input-node=@{} dim-offset={} dim={}", name, of, first, count));
  }
  std::string Before(std::string_view node) const {
    return fmt::format("IfDefined(Offset(@{}, {}))", node, delay);
  }

  void Finish(const std::string& output) const {
    layer.cursor = {layer.name() + "." + output, outputs};
    if (layer.kind().find("batchnorm") != std::string::npos)
      layer.Elementwise("." + output + "_batchnorm", "BatchNormComponent");
  }

  void Line(const std::string& pattern) const {
    std::string text;
    for (const char c : pattern) c == '@' ? text += layer.name() + "." : text += c;
    layer.Line(text);
  }

  Layer& layer;
  const Signal x;
  const int cells, delay;
  int recurrent = cells, outputs = cells;
};

void ExpandFast(Layer& layer) {
  const LstmWriter w(layer);
  const std::string r = w.projects() ? "r" : "m", both = "c" + r + "_trunc";
  w.Affine("W_all", w.x.dim + w.recurrent, int64_t{4} * w.cells);
  w.Learner("lstm_nonlin", "LstmNonlinearityComponent",
            fmt::format("cell-dim={} use-dropout={}", w.cells, w.drops()), "lstm-nonlinearity-options");
  w.Truncation(both, w.cells + w.recurrent);
  if (w.drops())
    w.Component("dropout_mask", "DropoutMaskComponent", "output-dim=3 " + layer.Pass({"dropout-proportion"}));
  if (w.projects()) w.Affine("W_rp", w.cells, w.outputs);

  w.Node("W_all", "W_all", fmt::format("Append({}, {})", w.x.text, w.Before(r + "_trunc")));
  if (w.drops()) w.Node("dropout_mask", "dropout_mask", "@dropout_mask");
  w.Node("lstm_nonlin", "lstm_nonlin",
         fmt::format("Append(@W_all, {}{})", w.Before("c_trunc"), w.drops() ? ", @dropout_mask" : ""));
  if (w.projects()) w.Range("c", "lstm_nonlin", 0, w.cells);
  w.Range("m", "lstm_nonlin", w.cells, w.cells);
  if (w.projects()) w.Node("rp", "W_rp", "@m"), w.Range("r", "rp", 0, w.recurrent);
  w.Node(both, both, w.projects() ? "Append(@c, @r)" : "@lstm_nonlin");
  w.Range("c_trunc", both, 0, w.cells);
  w.Range(r + "_trunc", both, w.cells, w.recurrent);
  w.Finish(w.projects() ? "rp" : "m");
}

void ExpandSpelt(Layer& layer) {
  const LstmWriter w(layer);
  const std::string dim = fmt::format("dim={}", w.cells),
                    inputs = fmt::format("Append({}, {})", w.x.text, w.Before("r_t"));
  const std::string squash =
      fmt::format("{} self-repair-scale={}", dim, layer.Number("self-repair-scale-nonlinearity"));
  for (const std::string gate : {"i", "f", "o"}) {
    w.Affine("W_" + gate + ".xr", w.x.dim + w.recurrent, w.cells);
    w.Learner("w_" + gate + ".c", "NaturalGradientPerElementScaleComponent",
              dim + " param-mean=0 param-stddev=1", "ng-per-element-scale-options");
    w.Component(gate, "SigmoidComponent", squash);
    w.Node(gate + "1_t", "W_" + gate + ".xr", inputs);
    w.Node(gate + "2_t", "w_" + gate + ".c", gate == "o" ? "@c_t" : w.Before("c_t"));
    w.Node(gate + (w.drops() ? "_t_predrop" : "_t"), gate, fmt::format("Sum(@{0}1_t, @{0}2_t)", gate));
    if (w.drops()) w.Node(gate + "_t", "dropout", "@" + gate + "_t_predrop");
  }
  if (w.drops()) {
    w.Component("dropout", "DropoutComponent",
                fmt::format("{} {} dropout-per-frame={}", dim, layer.Pass({"dropout-proportion"}),
                            layer.Flag("dropout-per-frame")));
  }
  w.Affine("W_c.xr", w.x.dim + w.recurrent, w.cells);
  w.Node("g1_t", "W_c.xr", inputs);
  for (const auto& [name, input] : {std::pair<std::string, const char*>("g", "@g1_t"), {"h", "@c_t"}}) {
    w.Component(name, "TanhComponent", squash);
    w.Node(name + "_t", name, input);
  }
  for (const auto& [name, factors] : {std::pair<std::string, std::string>("c1", "@f_t, " + w.Before("c_t")),
                                      {"c2", "@i_t, @g_t"},
                                      {"m", "@o_t, @h_t"}}) {
    w.Component(name, "ElementwiseProductComponent",
                fmt::format("input-dim={} output-dim={}", 2 * w.cells, w.cells));
    w.Node(name + "_t", name, "Append(" + factors + ")");
  }
  w.Truncation("c", w.cells);
  w.Node("c_t", "c", "Sum(@c1_t, @c2_t)");
  w.Affine("W_rp.m", w.cells, w.outputs);
  w.Node("rp_t", "W_rp.m", "@m_t");
  w.Range("r_t_preclip", "rp_t", 0, w.recurrent);
  w.Truncation("r", w.recurrent);
  w.Node("r_t", "r", "@r_t_preclip");
  w.Finish("rp_t");
}

}  // namespace

std::span<const LayerKind> KaldiLstmKinds() {
  static const std::vector<LayerKind> kKinds = [] {
    const std::string common =
        "cell-dim delay=-1 decay-time=-1 clipping-threshold=30 zeroing-threshold=15 zeroing-interval=20 "
        "l2-regularize= ";
    const std::string projected =
        "recurrent-projection-dim= non-recurrent-projection-dim= dropout-proportion=-1 ";
    const std::string fast =
        common + "ng-affine-options=max-change=1.5 lstm-nonlinearity-options=max-change=0.75 ";
    const std::string spelt =
        common + projected +
        "dropout-per-frame=false self-repair-scale-nonlinearity=1e-05 "
        "ng-affine-options=max-change=0.75 ng-per-element-scale-options=max-change=0.75";
    return std::vector<LayerKind>{{"fast-lstm-layer", fast, ExpandFast},
                                  {"fast-lstm-batchnorm-layer", fast, ExpandFast},
                                  {"fast-lstmp-layer", fast + projected, ExpandFast},
                                  {"fast-lstmp-batchnorm-layer", fast + projected, ExpandFast},
                                  {"lstmp-layer", spelt, ExpandSpelt},
                                  {"lstmp-batchnorm-layer", spelt, ExpandSpelt}};
  }();
  return kKinds;
}

}  // namespace jebena::xconfig
