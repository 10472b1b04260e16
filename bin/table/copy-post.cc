#include "base/program.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies posteriors, and can scale them.\n"
      "Usage: copy-post [options] <post-rspecifier> <post-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    float scale = 1;
    options.Add("scale", &scale, "Multiply every weight by this");
    const auto args = options.Parse(2);

    TableWriter<Posterior> writer(args[1]);
    int count = 0;
    for (auto& [key, posterior] : SequentialReader<Posterior>(args[0])) {
      for (auto& frame : posterior) {
        if (scale == 0) frame.clear();
        for (auto& entry : frame) entry.second *= scale;
      }
      writer.Write(key, posterior);
      ++count;
    }
    if (count == 0) Fail("{} has no entries", args[0]);
    writer.Commit();
    Log("Done copying {} posteriors.", count);
  });
}
