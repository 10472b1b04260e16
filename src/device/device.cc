#include "device/device.h"

#include <thread>

#include "base/log.h"
#include "device/cpu/cpu_device.h"
#include "device/gpu_module.h"
#include "device/profile.h"

namespace jebena {
namespace {

Precision ParsePrecision(const std::string& name) {
  if (name.empty()) return Precision::kUsual;
  if (name == "auto") return Precision::kAuto;
  if (name == "fp32") return Precision::kFp32;
  if (name == "bf16") return Precision::kBf16;
  Fail("--precision must be auto, fp32 or bf16, not '{}'", name);
}

// An option goes before the variable, and --gpu-math before --precision. With none, it depends on the GPU.
std::optional<GpuMath> ParseGpuMath(const std::string& option, Precision precision) {
  if (option.empty() && precision == Precision::kFp32) return GpuMath::kFp32;
  if (option.empty() && precision == Precision::kBf16) return GpuMath::kBf16;
  const char* variable = std::getenv("JEBENA_GPU_MATH");
  const std::string name = option.empty() && variable != nullptr ? variable : option;
  if (name.empty() && precision == Precision::kAuto) return std::nullopt;
  if (name.empty() || name == "fp32") return GpuMath::kFp32;
  if (name == "tf32") return GpuMath::kTf32;
  if (name == "bf16") return GpuMath::kBf16;
  Fail("{} must be fp32, tf32 or bf16, not '{}'", option.empty() ? "JEBENA_GPU_MATH" : "--gpu-math", name);
}

// Until a GPU is free, or has a fault that waiting does not mend.
GpuSurvey AwaitGpu() {
  constexpr int kTriesPerLine = 300;
  for (int tries = 0;; ++tries) {
    GpuSurvey survey = SurveyGpus();
    if (!survey.fault.may_pass()) return survey;
    if (tries % kTriesPerLine == 0) Log("Waiting for a GPU: {}", survey.fault.message);
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

std::unique_ptr<Device> ChooseDevice(const DeviceOptions& options) {
  const std::string& wish = options.use_gpu;
  const bool needed = wish == "yes" || wish == "true" || wish == "wait", optional = wish == "optional";
  if (!needed && !optional && wish != "no" && wish != "false") {
    Fail("--use-gpu must be yes, no, optional or wait, not '{}'", wish);
  }
  const Precision precision = ParsePrecision(options.precision);
  const std::optional<GpuMath> math = ParseGpuMath(options.gpu_math, precision);
  if (needed || optional) {
    const GpuSurvey survey = wish == "wait" ? AwaitGpu() : SurveyGpus();
    if (!survey.fault) {
      constexpr int kFirstWithBf16 = 8;
      const GpuMath usual =
          survey.gpus[survey.chosen].major >= kFirstWithBf16 ? GpuMath::kBf16 : GpuMath::kFp32;
      std::unique_ptr<Device> device = OpenGpu(survey, math.value_or(usual), options.num_threads);
      Log("Running on {}", device->Description());
      return device;
    }
    if (needed) Fail("--use-gpu={}: {}; or give --use-gpu=no to use the CPU", wish, survey.fault.message);
    if (survey.fault.is_absence()) {
      LogVerbose(1, "No GPU: {}", survey.fault.message);
    } else {
      Warn("The GPU cannot be used: {}", survey.fault.message);
    }
  }
  auto device = std::make_unique<CpuDevice>(options.num_threads);
  device->SetPrecision(precision);
  Log("{}unning on the {}", optional ? "No GPU can be used; r" : "R", device->Description());
  return device;
}

}  // namespace

MatrixView DeviceMatrix::Reshape(Device& device, int rows, int cols) {
  if (static_cast<size_t>(rows) * cols > capacity_) {
    memory_.reset();
    *this = DeviceMatrix(device, rows, cols);
  }
  view_ = {memory_.get(), rows, cols};
  return view_;
}

void Device::Borrow(int rows, int cols, DeviceMatrix& scratch, FunctionRef<void(MatrixView)> use) {
  use(scratch.Reshape(*this, rows, cols));
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): a GPU keeps it beyond the call.
std::future<void> Device::StartOnHost(int tasks, std::function<void(int)> work) {
  RunOnHost(tasks, work);
  return {};
}

void Device::Sample(const BlockMatrix& x, int phase, int step, FunctionRef<void(const BlockMatrix&)> use) {
  const auto sampled_before = [&](int row) { return (row - phase + step - 1) / step; };
  sample_.clear();
  sample_.reserve(x.blocks().size());
  for (const Block& block : x.blocks()) {
    const int first = sampled_before(block.row), rows = sampled_before(block.row + block.rows()) - first;
    if (rows == 0) continue;
    const float* data = block.view.RowData(first * step + phase - block.row);
    sample_.push_back({{data, rows, block.view.cols(), block.view.stride() * step}, first, block.col});
  }
  use({sampled_before(x.rows()), x.cols(), sample_});
}

Device::Device() = default;
Device::~Device() = default;

void Device::Unrounded(FunctionRef<void()> work) {
  const Precision usual = precision_;
  SetPrecision(Precision::kFp32);
  work();
  SetPrecision(usual);
}

void Device::MultiplyInt8(const BlockMatrix&, const Int8Matrix&, MatrixView) { JEBENA_CHECK(false); }

void Device::Round(ConstMatrixView, View<Half>) { JEBENA_CHECK(false); }

void Device::StartProfile() { profile_ = std::make_unique<Profile>(*this); }

void Device::Timed(std::string_view name, FunctionRef<void()> work) {
  profile_ ? profile_->Time(name, work) : work();
}

void Device::Gemm(float alpha, const BlockMatrix& a, Transpose op_a, const BlockMatrix& b, Transpose op_b,
                  float beta, StoredView c) {
  const auto run = [&] { RunGemm(alpha, a, op_a, b, op_b, beta, c); };
  const GemmOperands operands{a, b, c};
  profile_ ? profile_->TimeProducts(op_a, op_b, {&operands, 1}, run) : run();
}

void Device::GemmBatch(Transpose op_a, Transpose op_b, float beta, std::span<const GemmOperands> batch) {
  const auto run = [&] { RunGemmBatch(op_a, op_b, beta, batch); };
  if (!batch.empty()) profile_ ? profile_->TimeProducts(op_a, op_b, batch, run) : run();
}

void Device::RunGemmBatch(Transpose op_a, Transpose op_b, float beta, std::span<const GemmOperands> batch) {
  for (const auto& [a, b, c] : batch) RunGemm(1, a, op_a, b, op_b, beta, c);
}

void DeviceOptions::Register(Options& options) {
  options.Add("use-gpu", &use_gpu,
              "yes, no, optional (the CPU if no GPU can be used) or wait (for a busy one)");
  options.Add("num-threads", &num_threads, "CPU threads; 0 takes the cores that are free to the job");
  options.Add(
      "precision", &precision,
      "Of matrix products: fp32, bf16, or auto for bf16 where the CPU or GPU has it; with none, fp32");
  options.Add(
      "gpu-math", &gpu_math,
      "The same for a GPU alone: fp32, tf32 or bf16; by default as --precision or JEBENA_GPU_MATH says");
  options.Add("profile", &profile, "At the end, log the time and GFLOP/s of each operation");
}

std::unique_ptr<Device> OpenDevice(const DeviceOptions& options) {
  std::unique_ptr<Device> device = ChooseDevice(options);
  if (options.profile) device->StartProfile();
  return device;
}

}  // namespace jebena
