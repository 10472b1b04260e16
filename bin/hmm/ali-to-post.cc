#include "base/program.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Turns alignments into posteriors, with one entry of weight 1 per frame.\n"
      "Usage: ali-to-post [options] <alignments-rspecifier> <post-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2);

    const auto count = MapTable<std::vector<int>>(args[0], args[1], [](auto&, const std::vector<int>& ids) {
      Posterior posterior;
      for (const int id : ids) posterior.push_back({{id, 1}});
      return posterior;
    });
    Log("Converted {} alignments.", count);
  });
}
