#include "base/files.h"
#include "base/program.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes the dimension of the first matrix to a file, or that of each to a table.\n"
      "Usage: feat-to-dim <feats-rspecifier> (<dim-wspecifier>|<dim-file>)";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2);
    if (IsSpecifier(args[1])) {
      MapTable<Matrix>(args[0], args[1],
                       [](const std::string&, const Matrix& features) { return features.cols(); });
      return;
    }
    const auto first = SequentialReader<Matrix>(args[0]).Next();
    if (!first) Fail("{} has no entries", args[0]);
    WriteFile(args[1], fmt::format("{}\n", first->value.cols()));
  });
}
