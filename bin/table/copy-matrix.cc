#include <cmath>

#include "base/program.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies matrices, and can scale them and then apply a function.\n"
      "Usage: copy-matrix [options] <rspecifier> <wspecifier>\n"
      "   or: copy-matrix [options] <file-in> <file-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true, logarithm = false, exponential = false, softmax = false;
    float scale = 1, power = 1;
    options.Add("binary", &binary, "Write a single file in binary");
    options.Add("scale", &scale, "Multiply every value by this");
    options.Add("apply-log", &logarithm, "Take logarithms, of 1e-20 at least");
    options.Add("apply-exp", &exponential, "Take exponentials");
    options.Add("apply-softmax-per-row", &softmax, "Take exponentials, and scale each row to a sum of 1");
    options.Add("apply-power", &power, "Last, raise every value to this power");
    const auto args = options.Parse(2);
    if (logarithm ? exponential || softmax : exponential && softmax) {
      Fail("give only one of --apply-log, --apply-exp and --apply-softmax-per-row");
    }

    const auto change = [&](Matrix matrix) {
      for (int r = 0; r < matrix.rows(); ++r) {
        const std::span<float> row = matrix.Row(r);
        for (float& x : row) x *= scale;
        const float shift = softmax ? std::ranges::max(row) : 0;
        float sum = 0;
        for (float& x : row) {
          if (logarithm) x = std::log(std::max(x, 1e-20F));
          if (exponential || softmax) x = std::exp(x - shift);
          sum += x;
        }
        for (float& x : row) x = std::pow(softmax ? x / sum : x, power);
      }
      return matrix;
    };
    Log("Copied {} matrices.", MapTableOrFile<Matrix>(args[0], args[1], binary, change));
  });
}
