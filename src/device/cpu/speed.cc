// A core's rates are measured once for each kind of CPU and kernel, in a sixth of a second, and kept in the
// user's cache. Where that cannot be written, each process measures them.
#include <fstream>
#include <map>
#include <mutex>

#include "base/content_hash.h"
#include "base/files.h"
#include "base/system.h"
#include "device/cpu/cpu_device.h"

namespace jebena {
namespace {

constexpr int kSpeedVersion = 1;

// The median of so many amounts a second as fit into its time.
double RateOf(double amount, FunctionRef<void()> work) {
  constexpr double kSeconds = 0.04;
  std::vector<double> times;
  for (const double start = ThreadSeconds(); times.size() < 3 || ThreadSeconds() - start < kSeconds;) {
    const double before = ThreadSeconds();
    work();
    times.push_back(std::max(ThreadSeconds() - before, 1e-7));
  }
  std::ranges::sort(times);
  return amount / times[times.size() / 2];
}

Work MeasureRates(const cpu::Kernels& kernels, Precision precision) {
  constexpr int kRows = 1536, kCols = 480, kSteps = 1 << 18;
  CpuDevice core(1, kernels);
  core.SetPrecision(precision);
  const DeviceMatrix x(core, kRows, kCols), y(core, kRows, kCols);
  core.Fill(1, x.view());
  Work rates;
  const auto multiply = [&] {
    core.Gemm(1, x.view().Rows(0, kCols), kPlain, x.view().Rows(0, kCols), kTransposed, 0,
              y.view().Rows(0, kCols));
  };
  rates.flops = RateOf(2.0 * kCols * kCols * kCols, multiply);
  core.Unrounded([&] { rates.unrounded_flops = RateOf(2.0 * kCols * kCols * kCols, multiply); });
  // A training's passes have longer strides, and miss the cache more often, than this one.
  constexpr double kSustainedShare = 0.4;
  rates.floats = RateOf(kSustainedShare * 2 * kRows * kCols, [&] { core.Add(2, x.view(), 0, y.view()); });
  volatile uint64_t state = 1;
  rates.host = RateOf(4.0 * kSteps, [&] {
    uint64_t bits = state;
    for (int step = 0; step < kSteps; ++step) bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15 + 1;
    state = bits;
  });
  return rates;
}

std::string CacheFolder() {
  if (const char* own = std::getenv("JEBENA_CACHE")) return own;
  if (const char* all = std::getenv("XDG_CACHE_HOME")) return std::string(all) + "/jebena";
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::string(home) + "/.cache/jebena";
}

Work KeptRates(const std::string& kind, FunctionRef<Work()> measure) {
  const std::string folder = CacheFolder(),
                    file = folder + "/speed-" + ContentHash().With(kind).Hex().substr(0, 12);
  Work r;
  int version = 0;
  if (std::ifstream in(file); in >> version >> r.flops >> r.unrounded_flops >> r.floats >> r.host &&
                              version == kSpeedVersion &&
                              std::min({r.flops, r.unrounded_flops, r.floats, r.host}) > 1)
    return r;
  r = measure();
  if (folder.empty()) return r;
  try {
    MakeFolder(folder);
    WriteFile(file, fmt::format("{} {:g} {:g} {:g} {:g}\n{}\n", kSpeedVersion, r.flops, r.unrounded_flops,
                                r.floats, r.host, kind));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return r;
}

}  // namespace

Speed CpuDevice::speed() const {
  static std::mutex mutex;
  static std::map<std::string, Work> known;
  static const std::string kModel =
      SystemFact("/proc/cpuinfo", "model name") + " " + SystemFact("/proc/cpuinfo", "cpu family");
  const std::string kind = fmt::format("{}, {}, {}", kModel, kernels_.instruction_set,
                                       uses_blas() ? "OpenBLAS" : multiplier().name);
  const std::lock_guard lock(mutex);
  if (!known.contains(kind))
    known[kind] = KeptRates(kind, [&] { return MeasureRates(kernels_, precision()); });
  return {known[kind], 1.0 * std::min(pool_.size(), FreeCores())};
}

}  // namespace jebena
