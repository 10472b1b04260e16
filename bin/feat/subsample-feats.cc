#include "base/program.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Keeps every n-th frame of features, or repeats each frame.\n"
      "Usage: subsample-feats [options] <feats-rspecifier> <feats-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    int n = 1, offset = 0;
    options.Add("n", &n, "Keep one frame in this many; if negative, repeat each frame -n times");
    options.Add("offset", &offset, "The first frame to keep");
    const auto args = options.Parse(2);
    if (n == 0 || n < -1000 || offset < 0 || (n < 0 && offset != 0)) {
      Fail("--n must be positive, or between -1000 and -1 with no --offset; --offset must not be negative");
    }

    const int64_t step = std::max(n, 1);
    const int repeats = std::max(-n, 1);
    TableWriter<Matrix> writer(args[1]);
    int done = 0, failed = 0;
    for (const auto& [key, features] : SequentialReader<Matrix>(args[0])) {
      if (features.rows() <= offset) {
        Warn("Utterance {} has no frame {}", key, offset);
        ++failed;
        continue;
      }
      Matrix result(static_cast<int>((features.rows() - offset + step - 1) / step) * repeats,
                    features.cols());
      for (int t = 0; t < result.rows(); ++t) {
        std::ranges::copy(features.Row(static_cast<int>(offset + t / repeats * step)), result.RowData(t));
      }
      writer.Write(key, result);
      ++done;
    }
    if (done == 0) Fail("{} has no frames to keep", args[0]);
    writer.Commit();
    Log("Processed {} feature matrices; {} with errors.", done, failed);
  });
}
