#include "base/program.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes the number of frames of each matrix to a table or, without one, prints the total.\n"
      "Usage: feat-to-len <feats-rspecifier> [<length-wspecifier>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(1, 2);
    int64_t total = 0;
    MapTable<Matrix>(args[0], args[1], [&](const std::string&, const Matrix& features) {
      total += features.rows();
      return features.rows();
    });
    if (args[1].empty()) fmt::print("{}\n", total);
  });
}
