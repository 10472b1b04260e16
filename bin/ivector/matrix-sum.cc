#include "base/program.h"
#include "ivector/matrix_sum.h"
#include "table/specifier.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Adds matrices: those of each key in several tables, all those of one table, or those of several "
      "files.\n"
      "Usage: matrix-sum [options] <rspecifier>... <wspecifier>\n"
      "       matrix-sum [options] <rspecifier> <matrix-out>\n"
      "       matrix-sum [options] <matrix-in>... <matrix-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    bool average = false;
    std::vector<double> scales = {1, 1};
    options.Add("average", &average, "Divide by the number of matrices");
    options.Add("scale1", &scales[0], "Multiply those of the first of several tables by this");
    options.Add("scale2", &scales[1], "Multiply those of the second by this");
    std::vector<std::string> inputs = options.Parse(2, Options::kUnlimited);
    const std::string output = inputs.back();
    inputs.pop_back();

    if (IsSpecifier(output))
      return Log("Processed {} utterances", SumTables(inputs, scales, average, output));
    if (scales[0] != 1 || scales[1] != 1) Fail("--scale1 and --scale2 need a table as the output");
    WriteObject(output, SumAllMatrices(inputs, average), binary);
  });
}
