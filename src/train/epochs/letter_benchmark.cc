#include "train/epochs/letter_benchmark.h"

#include <atomic>
#include <ctime>

#include "base/progress.h"
#include "base/thread_pool.h"
#include "device/cpu/cpu_device.h"
#include "train/epochs/windows.h"

namespace jebena {
namespace {

constexpr int kMeanTokens = 100;

double ProcessSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double MedianOf(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// Of a core, while as many are busy as in a step. One that idled here would begin the next step cold.
double PeakFlops(Device& device, int threads) {
  constexpr int kRounds = 20'000'000;
  const auto* cpu = dynamic_cast<const CpuDevice*>(&device);
  const auto spin = cpu != nullptr ? cpu->multiplier().spin : cpu::ChooseKernels().fp32.spin;
  std::atomic<double> flops = 0;
  const double start = ProcessSeconds();
  device.RunOnHost(threads, [&](int) { flops += spin(kRounds); });
  return flops / (ProcessSeconds() - start);
}

// Each product is done forwards, for the weights' gradient, and for the input's if that has one.
double ProductFlops(const Plan& plan) {
  double flops = 0;
  for (const Plan::Step& step : plan.steps) {
    if (step.needs.products == 0) continue;
    const int input = step.inputs.empty() ? step.links[0].value : step.inputs[0];
    flops += 2.0 * static_cast<double>(step.needs.products) * (plan.values[input].has_gradient ? 3 : 2);
  }
  return flops;
}

}  // namespace

void BenchmarkOptions::Register(Options& options) {
  device.Register(options);
  step.Register(options);
  options.Add("batch-size", &batch_size, "Utterances or lines in a step");
  options.Add("frames", &frames,
              "Of each; for an image, its width. Whisper's decoder takes 3000, with 50 to 150 tokens");
  options.Add("height", &height, "Of an image");
  options.Add("steps", &steps, "To time, after one that is not");
}

BenchmarkResult BenchmarkLetterTraining(LetterModel model, const BenchmarkOptions& options) {
  if (std::min({options.batch_size, options.frames, options.height, options.steps}) < 1)
    Fail("--batch-size, --frames, --height and --steps must be at least 1");
  Batch batch;
  batch.features.assign(
      options.batch_size,
      Matrix(options.frames, model.features.is_image() ? options.height : model.features.dim()));
  // Each its own: with equal inputs, the CPU would predict where the ReLUs' zeros lie.
  Random random(0, "benchmark");
  for (Matrix& features : batch.features) {
    for (float& value : features.values()) value = static_cast<float>(random.Uniform());
  }
  const Graph graph = model.network.Shapes();
  const Request one = model.whisper ? WindowRequest(Mode::kTraining, *model.whisper, {kMeanTokens})
                                    : WholeSequences(Mode::kTraining, {options.frames},
                                                     {model.features.is_image() ? options.height : 1});
  const double flops = options.batch_size * ProductFlops(MakePlan(graph, one));
  const bool has_decoder = model.whisper != nullptr;
  const int labels = has_decoder ? model.whisper->vocabulary.end : model.alphabet.num_tokens();
  const int letters = has_decoder ? 0 : OutputFrames(graph, options.frames) / 3 + 1;
  // A decoder's work follows the length of the text, which no two batches share.
  std::deque<Utterance> utterances;
  const auto give_texts = [&](Batch& next) {
    next.utterances.clear();
    while (std::ssize(utterances) > options.batch_size) utterances.pop_front();
    while (std::ssize(next.utterances) < options.batch_size) {
      Utterance& utterance = utterances.emplace_back(Utterance{"random", {}, {}});
      utterance.target.resize(has_decoder ? static_cast<int>(kMeanTokens * (0.5 + random.Uniform()))
                                          : letters);
      for (int i = 0; int& label : utterance.target) label = i++ % labels;
      next.utterances.push_back(&utterance);
    }
  };

  const auto device = OpenDevice(options.device);
  UtteranceFeeder trainer(*device, std::move(model), options.step, 0);
  trainer.AllowReplay(true);
  const int threads = options.device.num_threads > 0 ? options.device.num_threads : FreeCores();
  std::vector<double> wall, cpu, peaks;
  // Beside a GPU's step, the next batch is made ready, as by a training's loader.
  const bool is_gpu = device->own_memory().has_value();
  Batch next = is_gpu ? batch : Batch();
  give_texts(batch);
  for (int update = 0; update <= options.steps; ++update) {
    // A GPU would finish its update unseen during the pause.
    if (update == 0 || !is_gpu) peaks.push_back(PeakFlops(*device, threads));
    const Stopwatch watch;
    const double start = ProcessSeconds();
    std::future<void> loading = std::async(is_gpu ? std::launch::async : std::launch::deferred, [&] {
      give_texts(is_gpu ? next : batch);
      if (is_gpu) trainer.MakeReady(next, Mode::kTraining);
    });
    if (trainer.Train(batch, update, {1e-5, 0}, [] {}).skipped_utterances > 0) Fail("a step was not finite");
    loading.get();
    if (is_gpu) std::swap(batch, next);
    if (update == 0) continue;
    wall.push_back(watch.Seconds());
    cpu.push_back(ProcessSeconds() - start);
  }
  return {MedianOf(wall), MedianOf(cpu), flops, MedianOf(peaks)};
}

}  // namespace jebena
