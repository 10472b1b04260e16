#include "base/program.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Turns alignments into posteriors, with one entry of weight 1 per frame.\n"
      "Usage: ali-to-post [options] <alignments-rspecifier> <post-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2);

    TableWriter<Posterior> writer(args[1]);
    int count = 0;
    for (const auto& [key, alignment] : SequentialReader<std::vector<int>>(args[0])) {
      Posterior posterior;
      for (const int id : alignment) posterior.push_back({{id, 1}});
      writer.Write(key, posterior);
      ++count;
    }
    if (count == 0) Fail("{} has no entries", args[0]);
    writer.Commit();
    Log("Converted {} alignments.", count);
  });
}
