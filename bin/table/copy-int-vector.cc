#include "base/program.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies lists of integers, such as alignments.\n"
      "Usage: copy-int-vector [options] <rspecifier> <wspecifier>\n"
      "   or: copy-int-vector [options] <file-in> <file-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write a single file in binary");
    const auto args = options.Parse(2);
    const auto unchanged = [](std::vector<int> list) { return list; };
    Log("Copied {} lists.", MapTableOrFile<std::vector<int>>(args[0], args[1], binary, unchanged));
  });
}
