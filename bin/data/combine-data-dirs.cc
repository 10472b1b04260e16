#include "base/program.h"
#include "data/editing.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Joins data directories.\n"
      "Usage: combine_data.sh <out-dir> <data-dir>...";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2, Options::kUnlimited);
    std::vector<DataDir> parts;
    for (const std::string& folder : std::span(args).subspan(1)) {
      RefuseSameFolder(folder, args[0]);
      parts.push_back(DataDir::Read(folder));
    }
    const DataDir whole = Combine(std::move(parts));
    whole.Write(args[0]);
    fmt::print("combine_data.sh: {} has {} utterances\n", args[0], whole.size());
  });
}
