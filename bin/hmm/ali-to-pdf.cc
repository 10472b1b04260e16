#include "base/program.h"
#include "hmm/transition_model.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Turns alignments of transition ids into pdf ids.\n"
      "Usage: ali-to-pdf [options] <model> <alignments-rspecifier> <pdfs-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(3);

    const TransitionModel model = ReadTransitionModel(args[0]);
    const auto count = MapTable<std::vector<int>>(args[1], args[2], [&](auto&, std::vector<int> ids) {
      model.CheckIds(ids);
      for (int& id : ids) id = model.Pdf(id);
      return ids;
    });
    Log("Converted {} alignments to pdf sequences.", count);
  });
}
