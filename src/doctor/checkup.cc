#include "doctor/checkup.h"

#include <cblas.h>
#include <sndfile.h>
#include <soxr.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>

#include "base/files.h"
#include "base/memory.h"
#include "base/module.h"
#include "base/system.h"
#include "base/text.h"
#include "device/cpu/cpu_device.h"
#include "jobs/settings.h"

namespace jebena {
namespace {

constexpr int64_t kGigabyte = 1 << 30;

std::set<std::string> CpuFlags() {
  const auto words =
      SplitWords(SystemFact("/proc/cpuinfo", "flags") + SystemFact("/proc/cpuinfo", "Features"));
  return {words.begin(), words.end()};
}

bool IsOnPath(const std::string& program) {
  return std::ranges::any_of(
      Split(EnvironmentVariable("PATH").value_or(""), ":"),
      [&](const std::string& folder) { return access((folder + "/" + program).c_str(), X_OK) == 0; });
}

Checked CheckCpu() {
  const std::set<std::string> flags = CpuFlags();
  std::vector<std::string> useful;
  for (const char* flag : {"avx2", "fma", "avx512f", "asimd", "sve"}) {
    if (flags.contains(flag)) useful.emplace_back(flag);
  }
  const std::string kernels = cpu::ChooseKernels().instruction_set;
  Checked check{"CPU", fmt::format("{}; cores free: {}; {}; our kernels use {}",
                                   SystemFact("/proc/cpuinfo", "model name"), FreeCores(),
                                   useful.empty() ? "no wide vectors" : Join(useful, " "), kernels)};
  if (flags.contains("sse2") && !flags.contains("avx2")) {
    check.problem =
        "Without AVX2, training is several times slower. In a virtual machine, pass the host's CPU type "
        "through.";
  } else if (flags.contains("avx2") && !kernels.starts_with("AVX")) {
    check.problem = "Our kernels are not using AVX2; unset JEBENA_SIMD.";
  }
  return check;
}

// By CPU time, so that other work on the machine hardly counts.
double GigaflopsOf(FunctionRef<void(ConstMatrixView, MatrixView)> square) {
  constexpr int kOrder = 768;
  const Matrix a(kOrder, kOrder, std::vector<float>(size_t{kOrder} * kOrder, 1));
  Matrix product(kOrder, kOrder);
  square(a, product);
  const std::clock_t start = std::clock();
  int count = 0;
  for (; std::clock() - start < CLOCKS_PER_SEC / 8; ++count) square(a, product);
  if (std::ranges::count(product.values(), kOrder) != std::ssize(product.values()))
    Fail("a product of matrices is wrong; reinstall OpenBLAS, or set OPENBLAS_CORETYPE to an older kernel");
  return 2e-9 * kOrder * kOrder * kOrder * count * CLOCKS_PER_SEC / static_cast<double>(std::clock() - start);
}

Checked CheckBlas() {
  CpuDevice device(1);
  const double blas =
      GigaflopsOf([](ConstMatrixView a, MatrixView c) { Gemm(1, a, kPlain, a, kTransposed, 0, c); });
  const double ours =
      GigaflopsOf([&](ConstMatrixView a, MatrixView c) { device.Gemm(1, a, kPlain, a, kTransposed, 0, c); });
  return {"BLAS",
          fmt::format("kernel {}: {:.0f} GFLOP/s on one core; the networks' products: {:.0f}",
                      BlasKernelName(), blas, ours),
          BlasKernelProblem(BlasKernelName(), CpuFlags())};
}

Checked CheckLibraries() {
  const std::vector<std::string> blas = SplitWords(openblas_get_config());
  Checked check{"Libraries",
                fmt::format("{} {}, {}, {}", blas.at(0), blas.at(1), sf_version_string(), soxr_version())};
  try {
    SymbolOfModule("ffmpeg", "JebenaOpenWithFfmpeg");
  } catch (const Error& error) {
    check.problem = fmt::format("MP3 and other compressed audio cannot be read: {}.", error.what());
  }
  return check;
}

Checked CheckMemory() {
  Checked check{"Memory", fmt::format("{} free", FormatBytes(FreeMemory()))};
  if (FreeMemory() < kGigabyte)
    check.problem = "Even the small recipes want 1 GB; end other work, or raise the container's limit.";
  return check;
}

Checked CheckDisk(const std::string& subject, const std::string& folder, int64_t wanted, const char* mend) {
  if (!std::filesystem::is_directory(folder) || access(folder.c_str(), W_OK | X_OK) != 0)
    return {subject, folder, fmt::format("That is not a folder that you can write to; {}.", mend)};
  Checked check{subject, fmt::format("{} free in {}", FormatBytes(FreeDisk(folder)), folder)};
  if (FreeDisk(folder) < wanted)
    check.problem =
        fmt::format("Even the small recipes want {}; free some, or {}.", FormatBytes(wanted), mend);
  return check;
}

Checked CheckTools() {
  std::vector<std::string> missing;
  for (const char* tool :
       {"awk", "bash", "curl", "find", "flock", "grep", "gzip", "sed", "sha256sum", "tar", "xargs"}) {
    if (!IsOnPath(tool)) missing.emplace_back(tool);
  }
  if (missing.empty()) return {"Tools", "all that the scripts call"};
  return {"Tools", "no " + Join(missing, ", "), "The recipes call them; install them, or mend the PATH."};
}

Checked CheckScheduler() {
  struct Scheduler {
    const char *name, *submit, *query, *launcher;
  };
  for (const Scheduler& scheduler : {Scheduler{"Slurm", "sbatch", "squeue --me", "slurm.pl"},
                                     Scheduler{"Grid Engine", "qsub", "qstat", "queue.pl"}}) {
    if (!IsOnPath(scheduler.submit)) continue;
    // Clients are often installed where there is no cluster, so silence is no problem in itself.
    const std::string answer =
        ReadFile(fmt::format("timeout 5 {} 2>&1 >/dev/null; echo status $? |", scheduler.query));
    if (answer.ends_with("status 0\n"))
      return {"Scheduler", fmt::format("{}; give recipes --cmd {}", scheduler.name, scheduler.launcher)};
    return {"Scheduler",
            fmt::format("{}'s programs, but '{}' fails, so jobs can run only here; for {}, mend that first",
                        scheduler.name, scheduler.query, scheduler.launcher)};
  }
  return {"Scheduler", "none; jobs run on this machine"};
}

}  // namespace

std::string BlasKernelProblem(const std::string& kernel, const std::set<std::string>& flags) {
  // An OpenBLAS that is older than the CPU falls back on one of these.
  const std::set<std::string> narrow = {"Katmai",  "Prescott",    "Core2",    "Penryn",
                                        "Nehalem", "Sandybridge", "Barcelona"};
  if (!flags.contains("avx2") || !narrow.contains(kernel)) return "";
  return fmt::format(
      "OpenBLAS is not using this CPU's vectors; export OPENBLAS_CORETYPE={}, or install a newer one.",
      flags.contains("avx512vl") ? "SkylakeX" : "Haswell");
}

Checked JudgeGpus(const GpuSurvey& survey) {
  if (survey.fault.is_absence()) return {"GPU", "none in use: " + survey.fault.message};
  std::vector<std::string> found;
  for (const GpuSurvey::Gpu& gpu : survey.gpus)
    found.push_back(gpu.ToString() + (gpu.fault && !survey.fault ? ": " + gpu.fault.message : ""));
  for (const auto& [part, version] :
       {std::pair("driver for CUDA", survey.driver_version), std::pair("runtime", survey.runtime_version),
        std::pair("cuBLAS", survey.cublas_version)}) {
    if (!version.empty()) found.push_back(fmt::format("{} {}", part, version));
  }
  return {"GPU", found.empty() ? "none can be used" : Join(found, "; "), survey.fault.message};
}

std::vector<Checked> CheckMachine(const std::string& folder) {
  std::vector<Checked> checks;
  const auto add = [&](const char* subject, FunctionRef<Checked()> check) {
    try {
      checks.push_back(check());
    } catch (const Error& error) {
      checks.push_back({subject, "cannot be checked", error.what()});
    }
  };
  add("CPU", [] { return CheckCpu(); });
  add("BLAS", [] { return CheckBlas(); });
  add("GPU", [] { return JudgeGpus(SurveyGpus()); });
  add("Libraries", [] { return CheckLibraries(); });
  add("Memory", [] { return CheckMemory(); });
  add("Disk", [&] { return CheckDisk("Disk", folder, kGigabyte, "give recipes another --work"); });
  add("Temporary", [] {
    return CheckDisk("Temporary", EnvironmentVariable("TMPDIR").value_or("/tmp"), kGigabyte / 16,
                     "set TMPDIR");
  });
  add("Tools", [] { return CheckTools(); });
  add("Scheduler", [] { return CheckScheduler(); });
  return checks;
}

std::string FormatCheckup(const std::vector<Checked>& checks) {
  std::string text;
  for (const Checked& check : checks) {
    text +=
        fmt::format("{:<8}{:<11}{}\n", check.problem.empty() ? "ok" : "PROBLEM", check.subject, check.found);
    if (!check.problem.empty()) text += fmt::format("{:19}{}\n", "", check.problem);
  }
  return text;
}

}  // namespace jebena
