#include "base/program.h"
#include "matrix/row_queue.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes the frames of several matrices one after the other.\n"
      "Usage: concat-feats [options] <matrix-in> <matrix-in>... <matrix-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write the binary form");
    const auto args = options.Parse(3, Options::kUnlimited);

    RowQueue all;
    for (const std::string& name : std::span(args).first(args.size() - 1)) {
      const auto part = ReadObject<Matrix>(name);
      if (all.end() > 0 && !part.empty() && part.cols() != all.All().cols())
        Fail("{} has dimension {}, and those before it {}", name, part.cols(), all.All().cols());
      all.Append(part);
    }
    WriteObject(args.back(), Matrix(all.All()), binary);
  });
}
