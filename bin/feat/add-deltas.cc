#include "base/program.h"
#include "feat/transforms.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Appends time derivatives to features.\n"
      "Usage: add-deltas [options] <feats-rspecifier> <feats-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    int order = 2, window = 2, kept = 0;
    options.Add("delta-order", &order, "The highest derivative");
    options.Add("delta-window", &window, "Frames on each side that a derivative looks at");
    options.Add("truncate", &kept, "Use only this many leading dimensions; 0 for all");
    const auto args = options.Parse(2);

    MapTable<Matrix>(args[0], args[1], [&](const std::string&, const Matrix& features) {
      if (kept < 0 || kept > features.cols()) Fail("cannot keep {} of {} dimensions", kept, features.cols());
      return AddDeltas(features.Cols(0, kept == 0 ? features.cols() : kept), order, window);
    });
  });
}
