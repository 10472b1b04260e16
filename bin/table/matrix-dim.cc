#include "base/program.h"
#include "table/specifier.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the rows and the columns of a matrix, or of each in a table after its key.\n"
      "Usage: matrix-dim [options] <matrix-in>|<rspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const std::string input = options.Parse(1)[0];
    const auto print = [](const Matrix& matrix) { fmt::print("{}\t{}\n", matrix.rows(), matrix.cols()); };
    if (!IsSpecifier(input)) return print(ReadObject<Matrix>(input));
    for (const auto& [key, matrix] : SequentialReader<Matrix>(input)) {
      fmt::print("{}\t", key);
      print(matrix);
    }
  });
}
