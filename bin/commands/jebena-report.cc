#include "base/files.h"
#include "base/program.h"
#include "report/page.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a run's scores, curves, costs and worst errors as one HTML file, and prints its name. The "
      "folder\n"
      "is a recipe's work folder, by default the current one, or any within it. The run may still be going.\n"
      "Usage: jebena report [options] [<folder>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string output;
    options.Add("output", &output, "By default report.html in the folder; - is standard output");
    const auto args = options.Parse(0, 1);
    const RunRecord run = RunRecord::Read(args[0].empty() ? "." : args[0]);
    if (output.empty()) output = run.folder + "/report.html";
    WriteFile(output, ReportPage(run));
    if (output != "-") fmt::print("{}\n", output);
  });
}
