#include "base/program.h"
#include "decoder/aligner.h"
#include "table/table.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes first alignments without a model, by sharing the frames evenly along a path of each graph.\n"
      "Usage: align-equal-compiled [options] <graphs-rspecifier> <features-rspecifier> "
      "<alignments-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    options.AddIgnored("binary");
    const auto args = options.Parse(3);

    RandomAccessReader<Matrix> features_reader(args[1]);
    TableWriter<std::vector<int>> writer(args[2]);
    int done = 0, failed = 0;
    for (const auto& [key, graph] : SequentialReader<Fst>(args[0])) {
      const Matrix* features = features_reader.Find(key);
      if (!features) {
        Warn("No features for utterance {}", key);
      } else if (const auto path = AlignEqually(graph, features->rows(), Random(0, "align-equal").For(key))) {
        writer.Write(key, *path);
        ++done;
        continue;
      } else {
        Warn("The transcript of utterance {} does not fit into its {} frames", key, features->rows());
      }
      ++failed;
    }
    Log("Done {}, errors on {}", done, failed);
    if (done == 0) Fail("no utterance was aligned");
    writer.Commit();
  });
}
