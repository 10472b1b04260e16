#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "base/program.h"
#include "doctor/checkup.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Checks this machine's CPU, BLAS, GPU, libraries, memory, disk and scheduler, and fails if it finds a\n"
      "problem. The folder, by default the current one, is where you will train.\n"
      "Usage: jebena doctor [options] [<folder>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(0, 1);
    const auto checks = CheckMachine(args[0].empty() ? std::filesystem::current_path().string() : args[0]);
    fmt::print("{}", FormatCheckup(checks));
    std::fflush(stdout);
    const auto problems =
        std::ranges::count_if(checks, [](const Checked& check) { return !check.problem.empty(); });
    if (problems > 0) Fail("{} of the {} checks found a problem", problems, checks.size());
  });
}
