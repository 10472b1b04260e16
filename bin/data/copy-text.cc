#include "base/files.h"
#include "base/lines.h"
#include "base/program.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies a text file, however it was saved, as UTF-8 with Unix line ends. It is the way in for "
      "scripts.\n"
      "Usage: copy-text [options] <in> [<out>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(1, 2);
    Output output(args[1].empty() ? "-" : args[1]);
    ForEachUntrimmedLine(args[0], [&](const std::string& line, int64_t) { output.Write(line + "\n"); });
    output.Commit();
  });
}
