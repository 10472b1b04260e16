#include "cuda/check/systems.h"

#include "base/text.h"
#include "letters/make_model.h"
#include "model/arch.h"
#include "model/xconfig.h"
#include "train/chain/example_feeder.h"
#include "train/epochs/utterance_feeder.h"

namespace jebena {
namespace {

int CountBatches(Size size) { return size != Size::kBenchmark ? 4 : 3; }

Matrix Noise(int rows, int cols, Random& random) {
  Matrix noise(rows, cols);
  for (float& value : noise.values()) value = random.Gaussian();
  return noise;
}

Network FromXconfig(const std::string& text) {
  Network network;
  network.AddConfigText(ExpandXconfig("the network", Split(text, "\n")).final_config, 1);
  return network;
}

struct ChainShape {
  int features, dim, bottleneck, layers, pdfs, states, arcs_per_state, sequences, frames;
};

Network Tdnnf(const ChainShape& shape, Size size) {
  std::string text =
      fmt::format("input dim={} name=input\nrelu-batchnorm-layer name=tdnn dim={} input=Append(-1,0,1)\n",
                  shape.features, shape.dim);
  for (int i = 0; i < shape.layers; ++i) {
    text += fmt::format(
        "tdnnf-layer name=tdnnf{} dim={} bottleneck-dim={} time-stride={} l2-regularize=0.03 "
        "dropout-proportion=0.1\n",
        i, shape.dim, shape.bottleneck, i < (shape.layers + 3) / 4 ? 1 : 3);
  }
  text +=
      fmt::format("linear-component name=shared dim={} orthonormal-constraint=-1\n", 2 * shape.bottleneck);
  for (const std::string branch : {"", "-xent"}) {
    text += fmt::format(
        "prefinal-layer name=prefinal{0} input=shared small-dim={1} big-dim={2}\n"
        "output-layer name=output{0} dim={3} include-log-softmax={4}\n",
        branch, 2 * shape.bottleneck, shape.dim, shape.pdfs, !branch.empty());
  }
  Network network = FromXconfig(text);
  for (Component& component : network.components) {
    if (component.parameters.empty()) continue;
    const std::string& name = component.name;
    Parameter& c = component.parameters[0];
    c.rules.rate = 0.002F;
    if (!name.starts_with("output") || size == Size::kSmallAsUsual) continue;
    // Where a first gradient lacks a direction, the natural gradient takes one from rounding errors, which
    // two devices do not share. So the outputs do not start at zero, which would leave the layers below no
    // gradient; and as their own gradients add up to 0, they keep all other directions.
    Random random(1, name);
    for (float& value : c.values.values()) value = 0.1 * random.Gaussian();
    c.natural.rank_out = std::min(shape.pdfs - 1, Parameter::NaturalGradient().rank_out);
  }
  return network;
}

// The numerator has a walk through the denominator, and a second state at most frames.
ChainExample ChainBatch(const ChainShape& shape, const Fst& den, FrameContext context, Random random) {
  ChainOutput output{.name = "output", .indexes = {}, .supervision = {}, .deriv_weights = {}};
  Supervision& supervision = output.supervision;
  supervision = {1, shape.sequences, shape.frames, shape.pdfs, {}, {}, {}};
  Fst& fst = supervision.fst;
  std::vector<int> last = {fst.start = fst.AddState()};
  std::vector<Index> indexes;
  const int length = context.left + 3 * shape.frames + context.right;
  Matrix features = Noise(shape.sequences * length, shape.features, random);
  for (int n = 0, state = 0; n < shape.sequences; ++n) {
    for (int t = 0; t < length; ++t) indexes.push_back({n, t - context.left, 0});
    for (int frame = 0; frame < shape.frames; ++frame) {
      const Arc& arc = den.states[state].arcs[random.Below(shape.arcs_per_state)];
      std::vector<int> next = {fst.AddState()};
      if (frame + 1 < shape.frames && random.Below(8) > 0) next.push_back(fst.AddState());
      for (const int from : last) {
        for (const int to : next) {
          const int label = to == next[0] ? arc.input : den.states[state].arcs[0].input;
          fst.AddArc(from, {label, label, arc.cost + (to == next[0] ? 0.0F : 3.0F), to});
        }
      }
      features(n * length + context.left + 3 * frame, arc.input % shape.features) += 4;
      state = arc.next;
      last = next;
    }
  }
  fst.states.back().final_cost = 0;
  for (int row = 0; row < shape.frames * shape.sequences; ++row) {
    output.indexes.push_back({row % shape.sequences, row / shape.sequences * 3, 0});
    output.deriv_weights.push_back(row < shape.sequences ? 0.5F : 1);
  }
  ChainExample example{{{"input", indexes, features}}, {output}};
  example.Check();
  return example;
}

class ChainTraining : public Training {
 public:
  ChainTraining(Device& device, Size size)
      : shape_(size != Size::kBenchmark ? ChainShape{13, 37, 7, 2, 11, 23, 3, 5, 11}
                                        : ChainShape{40, 768, 96, 12, 3280, 6028, 12, 64, 50}) {
    Random random(1, "chain");
    Fst den;
    den.start = 0;
    den.states.resize(shape_.states);
    for (int i = 0; i < shape_.states * shape_.arcs_per_state; ++i) {
      const int label = 1 + random.Below(shape_.pdfs);
      den.AddArc(i % shape_.states, {label, label, std::log(static_cast<float>(shape_.arcs_per_state)),
                                     random.Below(shape_.states)});
      den.states[i % shape_.states].final_cost = 0;
    }
    Network network = Tdnnf(shape_, size);
    for (int i = 0; i < CountBatches(size); ++i)
      batches_.push_back(ChainBatch(shape_, den, ReachOf(network.Shapes()).context, random.For(i)));
    ChainJobOptions options;
    options.chain = {.l2_regularize = 5e-5F, .leaky_hmm_coefficient = 0.1F, .xent_regularize = 0.1F};
    trainer_.emplace(device, std::move(network), den, options);
  }

  double Step(int number) override {
    const Score before = trainer_->total_score();
    trainer_->Train(trainer_->Prepare("batch", batches_[number % batches_.size()]));
    const Score& after = trainer_->total_score();
    return (before.log_probability - after.log_probability) / (after.frames - before.frames);
  }
  std::pair<double, const char*> Batch() const override {
    return {0.03 * shape_.sequences * shape_.frames, "s of audio"};
  }
  void Save(Writer& out) override { trainer_->Save(out); }
  void Restore(Reader& in) override { trainer_->Restore(in); }

 private:
  ChainShape shape_;
  std::vector<ChainExample> batches_;
  std::optional<ExampleFeeder> trainer_;
};

struct LetterTask {
  LetterModel model;
  StepOptions options;
  double rate;
  int sequences, frames, cols, frames_per_label;
  std::pair<double, const char*> per_frame;
};

LetterModel ModelWithLabels(const char* features, const char* criterion, int labels) {
  LetterModel model;
  AlphabetOptions options;
  options.criterion = criterion;
  options.repetitions = options.criterion == "asg" ? 1 : 0;
  std::vector<std::vector<std::string>> tokens(labels - 1);
  for (size_t i = 0; i < tokens.size(); ++i) tokens[i] = {fmt::format("t{}", i)};
  model.alphabet = Alphabet(tokens, options);
  model.features = FeatureSettings::Of(features);
  if (model.alphabet.is_asg()) model.transitions = Matrix(labels, labels);
  return model;
}

class LetterTraining : public Training {
 public:
  LetterTraining(Device& device, Size size, LetterTask task) : device_(device), task_(std::move(task)) {
    Random random(1, "letters");
    task_.options.onorm = "target";
    for (int i = 0; i < CountBatches(size) * task_.sequences; ++i) {
      jebena::Batch& batch = i % task_.sequences == 0 ? batches_.emplace_back() : batches_.back();
      Utterance& utterance = utterances_.emplace_back();
      const int shortfall = size != Size::kBenchmark ? random.Below(task_.frames / 3) : 0;
      const int cols = task_.cols - (task_.model.features.is_image() ? shortfall % 3 : 0);
      Matrix& features = batch.features.emplace_back(Noise(task_.frames - shortfall, cols, random));
      const int tokens = task_.model.alphabet.num_tokens();
      for (int t = 0, label = 0; t < features.rows(); ++t) {
        if (t % task_.frames_per_label == 0)
          utterance.target.push_back(label = (label + random.Between(1, tokens - 1)) % tokens);
        if (!task_.model.features.is_image()) {
          features(t, label % cols) += 4;
          continue;
        }
        for (float& pixel : features.Row(t))
          pixel = 0.2F * pixel + static_cast<float>(2 * label - tokens) / tokens;
      }
      batch.utterances.push_back(&utterance);
    }
    trainer_.emplace(device, task_.model, task_.options, 1)
        .AllowReplay(device.own_memory() && device.own_memory()->free > 2 * device.own_memory()->replay);
  }

  double Step(int number) override {
    // A GPU's batch is made ready for its later visits, so the comparisons cover both ways.
    jebena::Batch& batch = batches_[number % batches_.size()];
    const double loss = trainer_->Train(batch, number, {task_.rate, task_.rate}, [] {}).MeanLoss();
    if (!batch.ready) trainer_->MakeReady(batch, Mode::kTraining);
    return loss;
  }
  std::pair<double, const char*> Batch() const override {
    return {task_.per_frame.first * task_.sequences * task_.frames, task_.per_frame.second};
  }
  void Save(Writer& out) override {
    trainer_->Model()->Write(out);
    trainer_->SaveOptimizer(out);
  }
  void Restore(Reader& in) override {
    trainer_.emplace(device_, LetterModel::Read(in), task_.options, 1).RestoreOptimizer(in);
  }

 private:
  Device& device_;
  LetterTask task_;
  std::deque<Utterance> utterances_;
  std::vector<jebena::Batch> batches_;
  std::optional<UtteranceFeeder> trainer_;
};

// With the usual epsilon, Adam makes a full step of a gradient that is only a rounding error.
OptimizerOptions AdamFor(Size size) {
  return size == Size::kSmallAsUsual ? OptimizerOptions() : OptimizerOptions{.epsilon = 1e-4F};
}

std::unique_ptr<Training> StartChain(Device& device, Size size) {
  return std::make_unique<ChainTraining>(device, size);
}

std::unique_ptr<Training> StartDeepSpeech(Device& device, Size size) {
  const bool small = size != Size::kBenchmark;
  LetterModel model = ModelWithLabels("deepspeech", "ctc", small ? 7 : 29);
  const int features = model.features.dim();
  std::string text = Join(DeepSpeechNetwork({.hidden = small ? 37 : 512, .layer_norm = small}).lines, "\n");
  text.replace(text.find("NFEAT"), 5, std::to_string(features));
  text.replace(text.find("NLABEL"), 6, std::to_string(model.alphabet.size()));
  model.network = FromXconfig(text);
  const StepOptions options{.optimizer = AdamFor(size)};
  return std::make_unique<LetterTraining>(
      device, size,
      LetterTask{model, options, 0.002, small ? 3 : 16, small ? 23 : 150, features, 4, {0.02, "s of audio"}});
}

std::unique_ptr<Training> StartWav2letter(Device& device, Size size) {
  const bool small = size != Size::kBenchmark;
  LetterModel model = ModelWithLabels("wav2letter", "asg", small ? 7 : 30);
  std::string text =
      "V -1 1 NFEAT 0\nC NFEAT 33 5 2 -1\nR\nWN 3 C 33 66 7 1 -1\nGLU 2\nDO 0.1\nRO 2 0 3 1\nL 33 NLABEL";
  if (!small) {
    text = "V -1 1 NFEAT 0\nC NFEAT 256 8 2 -1\nR\n";
    for (int i = 0; i < 7; ++i) text += "C 256 256 8 1 -1\nR\n";
    text += "RO 2 0 3 1\nL 256 512\nR\nL 512 NLABEL";
  }
  const int features = model.features.dim();
  model.network.AddConfigText(ExpandArch("the network", Split(text, "\n"), features, model.alphabet.size()),
                              1);
  const StepOptions options{.optimizer = {.name = "sgd", .momentum = 0.5}, .max_grad_norm = 1};
  return std::make_unique<LetterTraining>(
      device, size,
      LetterTask{model, options, 0.1, small ? 3 : 4, small ? 41 : 1500, features, 7, {0.01, "s of audio"}});
}

std::unique_ptr<Training> StartConformer(Device& device, Size size) {
  const bool small = size != Size::kBenchmark;
  LetterModel model = ModelWithLabels("wav2letter", "ctc", small ? 7 : 29);
  const int features = model.features.dim();
  std::string text =
      fmt::format("input name=input dim={}\nconv-layer name=front dim={} kernel=4 stride=4 activation=gelu\n",
                  features, small ? 16 : 256);
  for (int i = 0; i < (small ? 1 : 12); ++i)
    text += fmt::format("conformer-layer name=block{} {}\n", i, small ? "heads=2 kernel=3" : "");
  model.network = FromXconfig(
      text + fmt::format("dense-layer name=labels dim={}\noutput name=output", model.alphabet.size()));
  const StepOptions options{.optimizer = AdamFor(size), .piece_frames = 1 << 20};
  return std::make_unique<LetterTraining>(device, size,
                                          LetterTask{model,
                                                     options,
                                                     small ? 0.003 : 0.0005,
                                                     small ? 3 : 16,
                                                     small ? 41 : 400,
                                                     features,
                                                     12,
                                                     {0.01, "s of audio"}});
}

// At the benchmark's size, it is Whisper-base's encoder.
std::unique_ptr<Training> StartTransformer(Device& device, Size size) {
  const bool small = size != Size::kBenchmark;
  LetterModel model = ModelWithLabels("wav2letter", "ctc", small ? 7 : 29);
  model.features.filters = 80;
  std::string text = fmt::format(
      "input name=input dim=80\nconv-layer name=first dim={0} kernel=3 padding=1 activation=gelu\n"
      "conv-layer name=second dim={0} kernel=3 stride=2 padding=1 activation=gelu\npositions-layer "
      "name=positions\n",
      small ? 32 : 512);
  for (int i = 0; i < (small ? 1 : 6); ++i)
    text += fmt::format("transformer-layer name=block{} heads={}\n", i, small ? 2 : 8);
  model.network = FromXconfig(
      text + fmt::format("layer-norm-layer name=norm\ndense-layer name=labels dim={}\noutput name=output",
                         model.alphabet.size()));
  return std::make_unique<LetterTraining>(device, size,
                                          LetterTask{model,
                                                     {.optimizer = AdamFor(size)},
                                                     small ? 0.002 : 0.0001,
                                                     small ? 3 : 8,
                                                     small ? 23 : 500,
                                                     80,
                                                     8,
                                                     {0.01, "s of audio"}});
}

std::unique_ptr<Training> StartMdlstm(Device& device, Size size) {
  const bool small = size != Size::kBenchmark;
  LetterModel model = ModelWithLabels("image", "ctc", small ? 5 : 80);
  std::string text = "input name=input dim=1\n";
  const std::vector<int> dims =
      small ? std::vector{3, 5, 7, 6} : std::vector{15, 30, 45, 60, 75, 90, 105, 120, 105, 120};
  for (size_t i = 0; i < dims.size(); i += 2) {
    text += fmt::format(
        "image-conv-layer name=conv{0} dim={1} pool={3} height-pool={3} activation=tanh\n"
        "mdlstm-layer name=scan{0} dim={2} channel-dropout=0.1\n",
        i, dims[i], dims[i + 1], i < (small ? 2 : 6) ? 2 : 1);
  }
  model.network = FromXconfig(
      text + fmt::format("height-sum-layer name=frames\ndense-layer name=labels dim={}\noutput name=output",
                         model.alphabet.size()));
  const StepOptions options{.optimizer = {.name = "nadam"}};
  const int height = small ? 9 : 120;
  return std::make_unique<LetterTraining>(device, size,
                                          LetterTask{model,
                                                     options,
                                                     small ? 0.03 : 0.0005,
                                                     3,
                                                     small ? 23 : 1600,
                                                     height,
                                                     small ? 7 : 36,
                                                     {height * 1e-6, "megapixels"}});
}

}  // namespace

std::vector<double> System::Losses(Device& device, Size size) const {
  const std::unique_ptr<Training> training = start(device, size);
  std::vector<double> losses;
  for (int step = 0; step < kComparedSteps; ++step) losses.push_back(training->Step(step));
  return losses;
}

std::span<const System> Systems() {
  static constexpr System kSystems[] = {
      {"chain", StartChain},         {"deepspeech", StartDeepSpeech},   {"wav2letter", StartWav2letter},
      {"conformer", StartConformer}, {"transformer", StartTransformer}, {"mdlstm", StartMdlstm}};
  return kSystems;
}

}  // namespace jebena
