#include "base/program.h"
#include "decoder/nbest.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes lattices of one path from their parts. Costs whose rspecifier is '' are zero.\n"
      "Usage: linear-to-nbest <alignments-rspecifier> <words-rspecifier> <graph-cost-rspecifier> "
      "<acoustic-cost-rspecifier> <nbest-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(5);

    RandomAccessReader<std::vector<int>> transcripts(args[1]);
    std::optional<RandomAccessReader<float>> graph_costs, acoustic_costs;
    if (!args[2].empty()) graph_costs.emplace(args[2]);
    if (!args[3].empty()) acoustic_costs.emplace(args[3]);
    TableWriter<CompactLattice> writer(args[4]);
    int done = 0, failed = 0;
    for (const auto& [key, alignment] : SequentialReader<std::vector<int>>(args[0])) {
      const float zero = 0;
      const std::vector<int>* words = transcripts.Find(key);
      const float* graph = graph_costs ? graph_costs->Find(key) : &zero;
      const float* acoustic = acoustic_costs ? acoustic_costs->Find(key) : &zero;
      if (words && graph && acoustic) {
        writer.Write(key, MakePath({*words, alignment, {*graph, *acoustic}}));
        ++done;
      } else {
        Warn("{} has no entry for {}", args[!words ? 1 : !graph ? 2 : 3], key);
        ++failed;
      }
    }
    Log("Done {} n-best entries, {} had errors.", done, failed);
    if (done == 0) Fail("no alignment of {} has all the other parts", args[0]);
    writer.Commit();
  });
}
