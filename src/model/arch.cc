#include "model/arch.h"

#include <cmath>
#include <set>

#include "base/text.h"
#include "layers/blocks.h"
#include "layers/config_line.h"
#include "model/arch_axes.h"

namespace jebena {
namespace {

// The words of a line after its first.
class Arguments {
 public:
  Arguments(std::span<const std::string> words, int least, int most) : words_(words.subspan(1)) {
    if (size() >= least && size() <= most) return;
    Fail("{} takes {} arguments, not {}", words[0],
         least == most ? fmt::format("{}", least) : fmt::format("{} to {}", least, most), size());
  }

  int size() const { return static_cast<int>(words_.size()); }
  int Int(int place, int usual = 0) const { return place < size() ? Parse<int>(words_[place]) : usual; }
  float Float(int place) const { return place < size() ? Parse<float>(words_[place]) : 0; }
  std::vector<int> IntsFrom(int first) const {
    std::vector<int> values;
    for (int place = first; place < size(); ++place) values.push_back(Int(place));
    return values;
  }

 private:
  std::span<const std::string> words_;
};

class ArchReader {
 public:
  explicit ArchReader(int features)
      : axes_(features), config_(fmt::format("input-node name=input dim={}\n", features)) {}

  // `next` is the kind of the following layer, whose loss of variance the weights make up for.
  void AddLayer(std::span<const std::string> words, const std::string& next) {
    ++layers_;
    weight_gain_ = next == "R" ? 2 : next == "GLU" ? 4 : 1;
    weight_norm_ = words[0] == "WN";
    if (weight_norm_) words = WithoutWeightNorm(words);
    const std::string& kind = words[0];
    if (kind == "V") return axes_.View(Arguments(words, 4, 4).IntsFrom(0));
    if (kind == "RO") return axes_.Reorder(Arguments(words, 4, 4).IntsFrom(0));
    if (kind == "C" || kind == "C1") return AddConvolution1d({words, 4, 6});
    if (kind == "C2") return AddConvolution2d({words, 6, 10});
    if (kind == "L") return AddLinear({words, 2, 2});
    if (kind == "M" || kind == "A") return AddPooling({words, 4, 6}, kind == "A");
    if (kind == "LSTM") return AddLstm({words, 2, 5});
    if (kind == "DO") return AddDropout("dropout", Arguments(words, 1, 1).Float(0));
    if (kind == "R") return AddFunction({words, 0, 0}, "relu");
    if (kind == "T") return AddFunction({words, 0, 0}, "tanh");
    if (kind == "HT") return AddFunction({words, 0, 0}, "hard-tanh");
    if (kind == "GLU") return AddGlu(Arguments(words, 1, 1).Int(0));
    if (kind == "LSM") return AddLogSoftmax(Arguments(words, 1, 1).Int(0));
    if (kind == "BN") return AddBatchNorm({words, 2, 4});
    if (kind == "LN") return AddLayerNorm(Arguments(words, 1, 3).IntsFrom(0));
    if (kind == "SAUG") return AddSpecAugment({words, 6, 6});
    Fail("the layer {} is not supported; these are: V RO C C1 C2 L M A LSTM DO R T HT GLU LSM BN LN WN SAUG",
         Excerpt(kind));
  }

  std::string Finish(int labels) const {
    if (dim() != labels)
      Fail("the last layer has {} outputs, but there are {} labels; use NLABEL", dim(), labels);
    return config_ + fmt::format("output-node name=output input={}\n", top_);
  }

 private:
  int dim() const { return axes_.FrameDim(); }

  void Add(const std::string& part, const std::string& type, const std::string& options) {
    const std::string name = fmt::format("layer{}.{}", layers_, part);
    config_ +=
        fmt::format("component name={0} type={1} {2}\ncomponent-node name={0} component={0} input={3}\n",
                    name, type, options, top_);
    top_ = name;
  }

  // The settings are checked here, so that an error names the layer's line.
  void AddChecked(const std::string& part, const char* type, const std::string& options) {
    ConfigLine line("component " + options);
    Component(type).settings.Take(line);
    Add(part, type, options);
  }

  std::string RangeOption(int fan_in) const {
    return fmt::format(" param-range={:.7g}", std::sqrt(3.0 * weight_gain_ / fan_in));
  }

  static std::span<const std::string> WithoutWeightNorm(std::span<const std::string> words) {
    const std::string kind = words.size() > 2 ? words[2] : "";
    if (kind != "L" && kind != "C" && kind != "C1" && kind != "C2")
      Fail("WN takes an axis, and then an L or C layer");
    const int outputs = kind == "L" ? 0 : 3;
    if (Parse<int>(words[1]) != outputs)
      Fail("weight norm is supported along the outputs only: WN {} {}", outputs, kind);
    return words.subspan(2);
  }

  void NeedSize(int axis, int size, const char* what) const {
    if (axes_.At(axis) < 0)
      Fail("axis {} is {}, not the {}; an RO layer can move it", axis,
           axes_.At(axis) == ArchAxes::kTime ? "time" : "the batch", what);
    if (axes_.At(axis) != size)
      Fail("the layer takes {} {}, but axis {} has {}", size, what, axis, axes_.At(axis));
    if (!axes_.IsInnermost(axis))
      Fail("a layer along axis {} of a frame with two axes is not supported here", axis);
  }

  void NeedWholeFrame(int axis) const {
    if (axes_.At(axis) != dim())
      Fail("the layer must act on the whole of a frame, which is not along axis {}", axis);
  }

  Sliding SlidingFor(int channels, Window time, Window vertical) const {
    if (axes_.At(0) != ArchAxes::kTime || axes_.At(3) != ArchAxes::kBatch)
      Fail("the axes must be time, feature, channel and batch; an RO layer can move them");
    NeedSize(2, channels, "channels");
    return {channels, axes_.At(1), time, vertical};
  }

  void AddConvolution(const Sliding& sliding, int filters) {
    const std::string options =
        fmt::format("{} filters={} weight-norm={}", SlidingOptions(sliding), filters, weight_norm_);
    AddChecked("conv", "SequenceConvolutionComponent",
               options + RangeOption(sliding.taps() * sliding.channels));
  }

  void AddConvolution(const Arguments& a, Window time, Window vertical) {
    const Sliding sliding = SlidingFor(a.Int(0), time, vertical);
    AddConvolution(sliding, a.Int(1));
    axes_.Resize(1, sliding.output_height());
    axes_.Resize(2, a.Int(1));
  }

  void AddConvolution1d(const Arguments& a) {
    AddConvolution(a, {a.Int(2), a.Int(3), a.Int(5, 1), a.Int(4)}, {});
  }
  void AddConvolution2d(const Arguments& a) {
    AddConvolution(a, {a.Int(2), a.Int(4), a.Int(8, 1), a.Int(6)},
                   {a.Int(3), a.Int(5), a.Int(9, 1), a.Int(7)});
  }

  void AddLinear(const Arguments& a) {
    const int inputs = a.Int(0), outputs = a.Int(1);
    NeedSize(0, inputs, "inputs");
    if (weight_norm_ || inputs != dim()) {
      AddConvolution(Sliding{inputs, dim() / inputs, {}, {}}, outputs);
    } else {
      Add("affine", "AffineComponent",
          fmt::format("input-dim={} output-dim={} bias-stddev=0", inputs, outputs) + RangeOption(inputs));
    }
    axes_.Resize(0, outputs);
  }

  void AddPooling(const Arguments& a, bool average) {
    const Sliding sliding =
        SlidingFor(axes_.At(2), {a.Int(0), a.Int(2), 1, a.Int(4)}, {a.Int(1), a.Int(3), 1, a.Int(5)});
    AddChecked("pool", "SequencePoolingComponent",
               fmt::format("{} average={}", SlidingOptions(sliding), average));
    axes_.Resize(1, sliding.output_height());
    axes_.Resize(2, sliding.channels);
  }

  void AddLstm(const Arguments& a) {
    constexpr int kMostLayers = 100;
    NeedSize(0, a.Int(0), "inputs");
    NeedWholeFrame(0);
    if (a.Int(2, 1) < 1 || a.Int(2, 1) > kMostLayers) Fail("an LSTM has 1 to {} layers", kMostLayers);
    const bool both_ways = a.Int(3) != 0;
    for (int level = 1; level <= a.Int(2, 1); ++level) {
      if (level > 1 && a.Float(4) != 0) AddDropout(fmt::format("dropout{}", level), a.Float(4));
      const std::string below = top_;
      const std::string dims = fmt::format("input-dim={} dim={}", dim(), a.Int(1));
      AddChecked(fmt::format("forward{}", level), "SequenceLstmComponent", dims);
      if (both_ways) {
        const std::string forward = std::exchange(top_, below);
        AddChecked(fmt::format("backward{}", level), "SequenceLstmComponent", dims + " backward=true");
        top_ = fmt::format("Append({}, {})", forward, top_);
      }
      axes_.Resize(0, a.Int(1) * (both_ways ? 2 : 1));
    }
  }

  void AddDropout(const std::string& part, float proportion) {
    AddChecked(part, "ElementDropoutComponent",
               fmt::format("dim={} dropout-proportion={}", dim(), proportion));
  }
  void AddFunction(const Arguments&, const char* function) {
    AddChecked(function, "PointwiseComponent", fmt::format("dim={} function={}", dim(), function));
  }

  void AddGlu(int axis) {
    const int size = axes_.At(axis);
    NeedSize(axis, size, "channels");
    if (size % 2 != 0) Fail("GLU halves its axis, which has {} values", size);
    AddChecked("glu", "GluComponent", fmt::format("dim={} blocks={}", dim() / 2, dim() / size));
    axes_.Resize(axis, size / 2);
  }

  void AddLogSoftmax(int axis) {
    NeedWholeFrame(axis);
    Add("log-softmax", "LogSoftmaxComponent", fmt::format("dim={}", dim()));
  }

  void AddBatchNorm(const Arguments& a) {
    const std::vector<int> listed = a.IntsFrom(1);
    int64_t size = 1;
    for (const int axis : std::set(listed.begin(), listed.end())) size *= std::max(axes_.At(axis), 0);
    if (size != a.Int(0) || size != dim())
      Fail("BN must have statistics for each of the {} values of a frame", dim());
    Add("batchnorm", "BatchNormComponent", fmt::format("dim={} epsilon=1e-5", dim()));
    AddChecked("gain", "GainComponent", fmt::format("dim={0} period={0}", dim()));
  }

  // Early files list the axes that are kept apart, the batch among them; later ones those that are
  // normalised.
  void AddLayerNorm(const std::vector<int>& listed) {
    const bool kept_apart =
        std::ranges::any_of(listed, [&](int axis) { return axes_.At(axis) == ArchAxes::kBatch; });
    bool over_time = false;
    for (int axis = 0; axis < 4; ++axis) {
      const bool normalised = (std::ranges::count(listed, axis) > 0) != kept_apart;
      if (axes_.At(axis) == ArchAxes::kTime) over_time = normalised;
      if (axes_.At(axis) > 1 && !normalised) Fail("LN must cover the whole of a frame, and so axis {}", axis);
    }
    AddChecked("layer-norm", "LayerNormComponent", fmt::format("dim={} over-time={}", dim(), over_time));
    AddChecked("gain", "GainComponent", fmt::format("dim={} period=1", dim()));
  }

  // The first argument is the time warp, which is not done.
  void AddSpecAugment(const Arguments& a) {
    AddChecked(
        "masks", "BandMaskComponent",
        fmt::format("dim={} frequency-width={} frequency-masks={} time-width={} time-share={} time-masks={}",
                    dim(), a.Int(1), a.Int(2), a.Int(3), a.Float(4), a.Int(5)));
  }

  ArchAxes axes_;
  std::string config_, top_ = "input";
  int layers_ = 0;
  // Of the layer being added.
  int weight_gain_ = 1;
  bool weight_norm_ = false;
};

}  // namespace

std::string ExpandArch(const std::string& file, int features, int labels) {
  return ExpandArch(file, ReadNetworkLines(file), features, labels);
}

std::string ExpandArch(const std::string& name, std::span<const std::string> lines, int features,
                       int labels) {
  struct Layer {
    size_t line;
    std::vector<std::string> words;
  };
  std::vector<Layer> layers;
  for (size_t i = 0; i < lines.size(); ++i) {
    std::vector<std::string> words = SplitWords(lines[i].substr(0, lines[i].find('#')));
    std::ranges::replace(words, std::string("NFEAT"), std::to_string(features));
    std::ranges::replace(words, std::string("NLABEL"), std::to_string(labels));
    if (!words.empty()) layers.push_back({i + 1, std::move(words)});
  }
  if (layers.empty()) Fail("{} has no layers", name);
  ArchReader arch(features);
  for (size_t i = 0; i < layers.size(); ++i) {
    InContext(fmt::format("{}, line {}", name, layers[i].line),
              [&] { arch.AddLayer(layers[i].words, i + 1 < layers.size() ? layers[i + 1].words[0] : ""); });
  }
  return InContext(name, [&] { return arch.Finish(labels); });
}

}  // namespace jebena
