#include "base/program.h"
#include "train/epochs/letter_benchmark.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Times the training of a letter model, with random inputs, and compares it with the CPU's peak.\n"
      "Usage: letter-benchmark [options] <model>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    BenchmarkOptions benchmark;
    benchmark.Register(options);
    const auto args = options.Parse(1);
    const BenchmarkResult result = BenchmarkLetterTraining(ReadLetterModel(args[0]), benchmark);
    const double rate = result.flops / result.cpu_seconds;
    fmt::print("cpu-seconds-per-step {:.3f}\nwall-seconds-per-step {:.5f}\n", result.cpu_seconds,
               result.wall_seconds);
    fmt::print("gflops-per-core {:.1f}\npeak-gflops-per-core {:.1f}\nshare-of-peak {:.3f}\n", rate / 1e9,
               result.peak_flops / 1e9, rate / result.peak_flops);
  });
}
