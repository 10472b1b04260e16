#include "base/program.h"
#include "base/text.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Scales posteriors, all by one number or each utterance by its own.\n"
      "Usage: scale-post <post-rspecifier> (<scale>|<scale-rspecifier>) <post-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(3);

    const std::optional<float> common = TryParse<float>(args[1]);
    std::optional<RandomAccessReader<float>> scales;
    if (!common) scales.emplace(args[1]);
    TableWriter<Posterior> writer(args[2]);
    int done = 0, failed = 0;
    for (auto& [key, posterior] : SequentialReader<Posterior>(args[0])) {
      const float* scale = common ? &*common : scales->Find(key);
      if (scale == nullptr) {
        Warn("No scale for utterance {}", key);
        ++failed;
        continue;
      }
      for (auto& frame : posterior) {
        if (*scale == 0) frame.clear();
        for (auto& entry : frame) entry.second *= *scale;
      }
      writer.Write(key, posterior);
      ++done;
    }
    if (done == 0) Fail("{} has no entry with a scale", args[0]);
    writer.Commit();
    Log("Done {} posteriors; {} had no scales.", done, failed);
  });
}
