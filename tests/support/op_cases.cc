#include "support/op_cases.h"

#include "ops/peephole_lstm.h"

namespace jebena {
namespace {

constexpr int kCols = 12;

Matrix NoiseMatrix(int rows, int cols, Random random) {
  Matrix noise(rows, cols);
  for (float& value : noise.values()) value = random.Gaussian();
  return noise;
}

double Dot(const Matrix& a, const Matrix& b) {
  double sum = 0;
  for (size_t i = 0; i < a.values().size(); ++i) sum += double{a.data()[i]} * b.data()[i];
  return sum;
}

// The component of a config's line, with its parameters in the case's scope.
auto FromConfig(const std::string& options) {
  return [options](const Scope& scope, const Tensor& x, const Tensor&) {
    static std::deque<Component> kept;  // Graphs refer to their statistics.
    ConfigLine line("component type=" + options);
    Component& c = kept.emplace_back(Component::Init(line, Random(1, "case")));
    return c.type->apply(c, scope["layer"], x);
  };
}

// Its parameters are in so many pieces as Kaldi's older layer has, if it is `spelt`.
auto KaldiLstmCase(int delay, int outputs, bool spelt, PeepholeLstm::Dropout dropout) {
  return [=](const Scope& s, const Tensor& x, const Tensor&) {
    constexpr int kCells = 19;
    const auto draw = [&](const std::string& name, int rows, int cols) {
      return &s[name].Get(rows, cols, [](MatrixView m, Random& r) { FillUniform(m, 0.4F, r); });
    };
    PeepholeLstm lstm{.cells = kCells,
                      .recurrent = outputs > 0 ? 3 : kCells,
                      .delay = delay,
                      .cell_scale = spelt ? 0.8F : 1,
                      .dropout = dropout};
    for (int i = 0; i < (spelt ? 4 : 1); ++i)
      lstm.gates.push_back(
          draw(fmt::format("gate{}", i), (spelt ? 1 : 4) * kCells, kCols + lstm.recurrent + 1));
    for (int i = 0; i < (spelt ? 3 : 1); ++i)
      lstm.peepholes.push_back(draw(fmt::format("peephole{}", i), spelt ? 1 : 3, kCells));
    if (outputs > 0) lstm.projection = draw("projection", outputs, kCells + 1);
    lstm.truncations = {{0, kCells, 0.9F}, {kCells, lstm.recurrent, 0.7F}};
    return Recur(x, lstm);
  };
}

std::vector<OpCase> MakeCases() {
  using S = const Scope&;
  using T = const Tensor&;
  const auto attention = [](Attention a) {
    return [a](S s, T x, T) { return MultiHeadAttention(s, x, x, a, true); };
  };
  std::vector<OpCase> cases = {
      {"terms",
       [](S, T x, T) {
         return Append({Sum({x.Shifted(-1), 0.5F * x.Shifted(2)}), x.Cols(3, 4)});
       }},
      {"square", [](S, T x, T) { return x * x + x; }},
      {"spliced_linear",
       [](S s, T x, T) {
         return Dense(s, Append({x.Shifted(-2), x, Gelu(x)}), 5);
       }},
      {"shared_weights",
       [](S s, T x, T) { return Dense(s["same"], Swish(Dense(s["same"], x, kCols, false)), kCols, false); }},
      {"relu_norm_bypass",
       [](S s, T x, T t) {
         return 0.66F * x +
                FromConfig("BatchNormComponent dim=12")(
                    s, FromConfig("RectifiedLinearComponent dim=12")(s, Dense(s["a"], x, kCols), t), t);
       }},
      {"relu_norm_in_blocks",
       [](S s, T x, T t) {
         return x +
                FromConfig("BatchNormComponent dim=12 block-dim=4")(
                    s,
                    FromConfig("RectifiedLinearComponent dim=12 block-dim=4")(s, Dense(s["a"], x, kCols), t),
                    t);
       }},
      {"height_convolution",
       [](S s, T x, T) {
         Parameter& weights =
             s["layer"].GetProduct(5, 13, [](MatrixView m, Random& r) { FillUniform(m, 0.5F, r); });
         weights.has_bias = true;
         return ConvolveHeights(x, {2, 5, 6, 4, 2, {-3, 0}, {-1, 0, 2}}, weights);
       }},
      {"permutation", FromConfig("PermuteComponent column-map=0,4,5,1,6,7,2,8,9,3,10,11")},
      {"nearby_attention",
       [](S s, T x, T) {
         return AttendNearby(Dense(s, x, 22), {2, 2, 3, 2, 1, 2, 0.7F, true});
       }},
      {"nearby_values", FromConfig("RestrictedAttentionComponent key-dim=3 value-dim=4 num-left-inputs=0 "
                                   "num-right-inputs=1 output-context=false")},
      {"kaldi_dropout", FromConfig("DropoutComponent dim=12 dropout-proportion=0.3")},
      {"frame_dropout", FromConfig("DropoutComponent dim=12 dropout-proportion=0.3 dropout-per-frame=true")},
      {"log_softmax", FromConfig("LogSoftmaxComponent dim=12")},
      {"renormalize", FromConfig("NormalizeComponent dim=12 target-rms=2")},
      {"layer_norm", [](S s, T x, T) { return LayerNorm(s, x); }},
      {"norm_over_time", FromConfig("LayerNormComponent dim=12 over-time=true")},
      {"group_norm", FromConfig("GroupNormComponent dim=12 groups=3")},
      {"norm_by_channel", FromConfig("GroupNormComponent dim=12 groups=12")},
      {"dropout", FromConfig("ElementDropoutComponent dim=12 dropout-proportion=0.3")},
      {"column_mask", FromConfig("GeneralDropoutComponent dim=12 continuous=true")},
      {"frame_mask",
       FromConfig("BandMaskComponent dim=12 frequency-width=4 frequency-masks=1 time-width=2 time-masks=1")},
      {"glu", FromConfig("GluComponent dim=6 blocks=2")},
      {"convolution", FromConfig("SequenceConvolutionComponent channels=4 height=3 kernel=4 stride=3 "
                                 "padding=-1 height-kernel=2 filters=5")},
      {"weight_norm", FromConfig("SequenceConvolutionComponent channels=12 kernel=3 dilation=2 padding=2 "
                                 "filters=6 groups=2 weight-norm=true")},
      {"grouped",
       FromConfig("SequenceConvolutionComponent channels=12 kernel=3 padding=0 filters=9 groups=3")},
      {"depthwise",
       FromConfig("SequenceConvolutionComponent channels=12 kernel=5 padding=-1 filters=12 groups=12")},
      {"wide_depthwise",
       [](S s, T x, T) {
         return ConvolutionLayer(s, Dense(s["a"], x, 83),
                                 {{83, 1, {3, 1, 1, Window::kCausal}}, 83, false, 83});
       }},
      {"winograd",
       [](S s, T x, T) {
         return ConvolutionLayer(s, Dense(s["a"], x, 33), {{33, 1, {6, 1, 1, Window::kCausal}}, 34});
       }},
      {"mean_pool", FromConfig("SequencePoolingComponent channels=12 kernel=3 padding=1 average=true")},
      {"max_pool",
       FromConfig("SequencePoolingComponent channels=6 height=2 kernel=3 stride=3 height-kernel=2")},
      {"lstm", FromConfig("SequenceLstmComponent input-dim=12 dim=5")},
      {"backward_lstm", FromConfig("SequenceLstmComponent input-dim=12 dim=5 backward=true")},
      {"peephole_lstm", KaldiLstmCase(-3, 7, false, {PeepholeLstm::Dropout::kFramesButNotBothOfIAndF, 0.2F})},
      {"peephole_spelt", KaldiLstmCase(2, 3, true, {PeepholeLstm::Dropout::kElements, 0.2F})},
      {"peephole_plain", KaldiLstmCase(-1, 0, false, {})},
      {"attention", attention({3})},
      {"causal_attention", attention({2, 1})},
      {"chunked_attention", attention({1, 3, 1})},
      // Several tiles, of which the later ones see only later keys.
      {"long_attention", attention({3, 50, 1}), OpCase::kFrames, {401, 7}},
      {"conformer", FromConfig("ConformerComponent dim=12 heads=2 kernel=5")},
      {"streaming_conformer", FromConfig("ConformerComponent dim=12 heads=3 kernel=3 chunk=4 expansion=1")},
      {"exact_padding",
       FromConfig("SequenceConvolutionComponent channels=12 kernel=4 padding=-3 filters=6 groups=2")},
      {"transformer", FromConfig("TransformerComponent dim=12 heads=2 width=7 pre-norm=false")},
      {"positions", FromConfig("PositionsComponent dim=12 frames=30"), OpCase::kWholeFrames},
      {"cross_attention", [](S s, T x, T tokens) { return MultiHeadAttention(s, tokens, x, {2}, false); },
       OpCase::kTokens},
      // The table that looks the tokens up also scores them.
      {"tied_embedding",
       [](S s, T x, T tokens) {
         return Dense(s["table"], tokens + MultiHeadAttention(s, tokens, x, {1}, false), OpTrial::kTokens,
                      false);
       },
       OpCase::kTokens},
      {"mdlstm",
       [](S s, T x, T t) { return SumOverHeight(FromConfig("MdlstmComponent input-dim=12 dim=3")(s, x, t)); },
       OpCase::kImages,
       {5, 4, 2}}};
  for (int kind = 0; kind < Formula::kKinds; ++kind) {
    const auto apply = [kind](S s, T x, T) {
      std::vector<Tensor> inputs = {x};
      if (Formula::kRows[kind].inputs > 1) inputs.push_back(Dense(s, x, kCols));
      return Map({static_cast<Formula::Kind>(kind), -0.5F, 0.7F}, inputs);
    };
    cases.push_back({Formula::kRows[kind].name, apply});
  }
  return cases;
}

}  // namespace

const std::vector<OpCase>& OpCases() {
  static const std::vector<OpCase> kCases = MakeCases();
  return kCases;
}

OpTrial::OpTrial(const OpCase& op_case, bool whole_sequences)
    : request(WholeSequences(Mode::kTraining, op_case.lengths)) {
  Random random(1, op_case.name);
  const Scope scope(parameters, &random);
  const Tensor x =
      2 * Dense(scope["below"], graph.Input("input", op_case.kind == OpCase::kImages ? 1 : 9), kCols);
  const bool has_tokens = op_case.kind == OpCase::kTokens;
  const Tensor tokens = has_tokens ? Embedding(scope["case"]["table"],
                                               graph.Input("tokens", 1, Graph::kIndices), kTokens, kCols)
                                   : x;
  graph.Output("output", op_case.build(scope["case"], x.Stored(), tokens));
  // Biases and gains must not be at their first values.
  for (Parameter& p : parameters) {
    for (float& value : p.values.values()) value += 0.1F * random.Gaussian();
  }
  if (has_tokens) request.own_lengths["tokens"] = {2, 9, 1, 5};
  if (op_case.kind == OpCase::kImages) request.heights = {3, 4, 1};
  if (whole_sequences) return;
  request.whole_sequences = false;
  request.first_time = -3;
  request.time_step = 3;
  request.extra = {2, 1};
  for (int& length : request.lengths) length = (length + 2) / 3;
}

OpTrial::Result OpTrial::Run(Device& device, bool backward, size_t arena_limit) const {
  Engine engine(device, graph);
  engine.LimitArena(arena_limit);
  Computation& computation = engine.Prepare(request);
  for (int i = 0; i < std::ssize(computation.plan().inputs); ++i) {
    Random random(2, "inputs");
    if (computation.plan().inputs[i].name == "input") {
      features = NoiseMatrix(computation.Input(i).rows(), computation.Input(i).cols(), random);
      device.Upload(features, computation.Input(i));
    } else {
      indices.clear();
      for (int& index : computation.Indices(i)) indices.push_back(index = random.Below(kTokens));
    }
  }
  computation.Forward();
  Result result{computation.Fetch(0), 0, {}};
  const Matrix weights = NoiseMatrix(result.output.rows(), result.output.cols(), Random(3, "loss"));
  if (backward) {
    Gradients gradients(device, graph.parameters);
    device.Upload(weights, computation.OutputGradient(0));
    computation.Backward(gradients);
    for (int i = 0; i < std::ssize(graph.parameters); ++i)
      result.gradients.emplace_back(gradients[i].rows(), gradients[i].cols());
    for (int i = 0; i < std::ssize(graph.parameters); ++i) device.Download(gradients[i], result.gradients[i]);
  }
  device.Synchronize();
  result.loss = Dot(result.output, weights);
  return result;
}

double OpTrial::GradientError(Device& device) {
  constexpr double kStep = 1.0 / 256;
  const Result result = Run(device);
  // A gradient can be 0, as that of a key's bias is.
  double least_norm = 0, worst = 0;
  for (const Matrix& gradient : result.gradients)
    least_norm = std::max(least_norm, 0.05 * std::sqrt(Dot(gradient, gradient)));
  for (size_t i = 0; i < result.gradients.size(); ++i) {
    const Matrix& gradient = result.gradients[i];
    Matrix& values = graph.parameters[i]->values;
    const Matrix saved = values, noise = NoiseMatrix(values.rows(), values.cols(), Random(4, "direction"));
    if (graph.parameters[i]->fixed) continue;
    if (gradient.empty()) return INFINITY;
    const double norm = std::sqrt(Dot(gradient, gradient));
    for (const Matrix* direction : {norm > least_norm ? &gradient : &noise, &noise}) {
      const double length = std::sqrt(Dot(*direction, *direction));
      const auto loss_at = [&](double step) {
        for (size_t k = 0; k < values.values().size(); ++k)
          values.data()[k] = static_cast<float>(saved.data()[k] + step * direction->data()[k] / length);
        return Run(device, false).loss;
      };
      const double error =
          std::abs((loss_at(kStep) - loss_at(-kStep)) / (2 * kStep) - Dot(gradient, *direction) / length) /
          std::max(norm, least_norm);
      if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
    }
    values.view().CopyFrom(saved);
  }
  return worst;
}

}  // namespace jebena
