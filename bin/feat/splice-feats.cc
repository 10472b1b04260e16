#include "base/program.h"
#include "feat/transforms.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Puts each frame beside its neighbours.\n"
      "Usage: splice-feats [options] <feats-rspecifier> <feats-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    int left = 4, right = 4;
    options.Add("left-context", &left, "How many earlier frames");
    options.Add("right-context", &right, "How many later frames");
    const auto args = options.Parse(2);

    MapTable<Matrix>(args[0], args[1], [&](const std::string&, const Matrix& features) {
      return SpliceFrames(features, left, right);
    });
  });
}
