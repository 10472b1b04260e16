#include "base/program.h"
#include "hmm/transition_model.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Turns alignments of transition ids into pdf ids.\n"
      "Usage: ali-to-pdf [options] <model> <alignments-rspecifier> <pdfs-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(3);

    const TransitionModel model = ReadTransitionModel(args[0]);
    TableWriter<std::vector<int>> writer(args[2]);
    int count = 0;
    for (Entry<std::vector<int>>& entry : SequentialReader<std::vector<int>>(args[1])) {
      InContext(entry.key, [&] { model.CheckIds(entry.value); });
      for (int& id : entry.value) id = model.Pdf(id);
      writer.Write(entry.key, entry.value);
      ++count;
    }
    if (count == 0) Fail("{} has no entries", args[1]);
    writer.Commit();
    Log("Converted {} alignments to pdf sequences.", count);
  });
}
