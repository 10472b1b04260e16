#include <regex>

#include "base/files.h"
#include "base/program.h"
#include "base/progress.h"
#include "cuda/check/operations.h"
#include "cuda/check/systems.h"
#include "device/gpu_survey.h"
#include "support/op_cases.h"

namespace jebena {
namespace {

// Large enough for several rows to a thread.
constexpr TrialShape kLargeShape = {2053, 521};

// Prints a line, and returns whether it passed.
bool Report(std::string_view name, double difference, double tolerance, bool repeats) {
  const bool passed = difference <= tolerance && repeats;
  WriteFile("-", fmt::format("{:<6} {:<28} differs by {:.1e}{}\n", passed ? "ok" : "FAILED", name, difference,
                             repeats ? "" : ", and from its own second run"));
  return passed;
}

bool SameBits(const Outcome& a, const Outcome& b) { return Difference(a, b) == 0; }

bool CheckOperation(const OperationTrial& trial, Device& cpu, Device& gpu, bool large) {
  std::vector<TrialShape> shapes(std::begin(kTrialShapes), std::end(kTrialShapes));
  if (large) shapes.push_back(kLargeShape);
  double difference = 0;
  bool repeats = true;
  for (const TrialShape shape : shapes) {
    const Outcome outcome = trial.RunOn(gpu, shape);
    difference = std::max(difference, Difference(trial.RunOn(cpu, shape), outcome));
    repeats = repeats && SameBits(outcome, trial.RunOn(gpu, shape));
  }
  return Report(trial.name, difference, trial.tolerance, repeats);
}

// In bf16 only the output is compared with the CPU's, since a rounding may put a gradient beyond a ReLU's
// kink.
bool CheckLayers(const std::string& name, Device& cpu, bool in_bf16) {
  const auto outcome_of = [](const OpTrial::Result& result, bool with_gradients) {
    Outcome outcome = {{result.output.values().begin(), result.output.values().end()}};
    for (const Matrix& gradient : result.gradients) {
      if (with_gradients) outcome.emplace_back(gradient.values().begin(), gradient.values().end());
    }
    return outcome;
  };
  const auto gpu = OpenDevice({.use_gpu = "yes", .gpu_math = in_bf16 ? "bf16" : "fp32"});
  gpu->KeepMemory();
  gpu->AllowReplay(true);
  const double tolerance = in_bf16 ? kToleranceInBf16 : 10 * kOperationTolerance;
  double worst = 0;
  bool passed = true;
  for (const OpCase& op_case : OpCases()) {
    const OpTrial trial(op_case, true);
    const OpTrial::Result first = trial.Run(*gpu), replayed = trial.Run(*gpu);
    const double difference = Difference(outcome_of(trial.Run(cpu), !in_bf16), outcome_of(first, !in_bf16));
    const bool repeats = SameBits(outcome_of(first, true), outcome_of(replayed, true));
    if (difference > tolerance || !repeats)
      passed = Report(name + ": " + op_case.name, difference, tolerance, repeats);
    worst = std::max(worst, difference);
  }
  return passed && Report(name, worst, tolerance, true);
}

std::string TrainingName(const System& system, bool in_bf16) {
  return fmt::format("training {}{}", system.name, in_bf16 ? " in bf16" : "");
}

bool CheckTraining(const System& system, Device& cpu, Device& gpu, bool in_bf16) {
  const std::vector<double> expected = system.Losses(cpu), losses = system.Losses(gpu);
  double difference = 0;
  for (size_t i = 0; i < losses.size(); ++i)
    difference = std::max(
        difference, std::isfinite(losses[i] - expected[i]) ? std::abs(losses[i] - expected[i]) : INFINITY);
  return Report(TrainingName(system, in_bf16), difference,
                in_bf16 ? kToleranceInBf16 * std::abs(expected[0]) : kLossTolerance,
                losses == system.Losses(gpu));
}

void Compare(bool large, const std::regex& omitted) {
  const auto wanted = [&](const std::string& name) { return !std::regex_search(name, omitted); };
  const auto cpu = OpenDevice({.use_gpu = "no"});
  auto gpu = OpenDevice({.use_gpu = "yes", .gpu_math = "fp32"});
  WriteFile("-", fmt::format("{}\nagainst the {}\n", gpu->Description(), cpu->Description()));
  int failures = 0;
  for (const OperationTrial& trial : OperationTrials())
    failures += wanted(trial.name) && !CheckOperation(trial, *cpu, *gpu, large);
  for (const System& system : Systems())
    failures += wanted(TrainingName(system, false)) && !CheckTraining(system, *cpu, *gpu, false);
  gpu.reset();
  for (const std::string name : {"layers", "layers in bf16"})
    failures += wanted(name) && !CheckLayers(name, *cpu, name.ends_with("bf16"));
  gpu = OpenDevice({.use_gpu = "yes", .gpu_math = "bf16"});
  for (const System& system : Systems())
    failures += wanted(TrainingName(system, true)) && !CheckTraining(system, *cpu, *gpu, true);
  if (failures > 0)
    Fail("{} of the checks failed; do not train on this GPU, and please report the lines above", failures);
}

// A step ends with a wait for all but its update, so the time of several is their true time.
void Measure(const System& system, Device& gpu, double seconds) {
  constexpr int kWarmUpSteps = 12;  // The natural gradient does more in its first steps.
  const std::unique_ptr<Training> training = system.start(gpu, Size::kBenchmark);
  int steps = 0;
  while (steps < kWarmUpSteps) training->Step(steps++);
  const Stopwatch watch;
  do training->Step(steps++);
  while (watch.Seconds() < seconds);
  const double each = watch.Seconds() / (steps - kWarmUpSteps);
  const auto [amount, unit] = training->Batch();
  WriteFile("-", fmt::format("{:<11} {:7.1f} ms a step, {:7.1f} {} a second\n", system.name, 1000 * each,
                             amount / each, unit));
}

}  // namespace
}  // namespace jebena

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Compares every operation, and a short training of each system, on the GPU and the CPU; then measures "
      "the\n"
      "GPU's speed. Fails if they differ.\n"
      "Usage: gpu-check [options]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool compare = true, large = true;
    double seconds = 5;
    std::string math = "fp32", omit = "^$";
    options.Add("compare", &compare, "Make the comparisons, before any timing");
    options.Add("large", &large, "Compare the operations on large matrices too");
    options.Add("omit", &omit, "Leave out the comparisons whose names match this regular expression");
    options.Add("seconds", &seconds,
                "How long to time each system at the size of its benchmark; 0 for not at all");
    options.Add("gpu-math", &math, "For the timing: fp32, tf32 or bf16");
    options.Parse(0);

    if (const GpuFault fault = SurveyGpus().fault) Fail("{}", fault.message);
    if (compare) Compare(large, std::regex(omit));
    if (seconds <= 0) return;
    const auto gpu = OpenDevice({.use_gpu = "yes", .gpu_math = math});
    WriteFile("-", gpu->Description() + "\n");
    for (const System& system : Systems()) Measure(system, *gpu, seconds);
  });
}
