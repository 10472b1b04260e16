#include "base/program.h"
#include "gmm/estimate.h"
#include "hmm/tree_stats.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a model with one Gaussian for each leaf of a tree.\n"
      "Usage: gmm-init-model [options] <tree> <tree-stats> <topology> <model-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    double variance_floor = 0.01;
    std::string occupancies_name;
    options.Add("var-floor", &variance_floor, "The least variance");
    options.Add("write-occs", &occupancies_name, "Write the number of frames of each pdf to this file");
    const auto args = options.Parse(4);

    const auto tree = ReadObject<ContextDependency>(args[0]);
    const std::vector<GaussianStats> by_pdf = ReadObject<TreeStats>(args[1]).SumByPdf(tree);
    WriteObject(args[3], InitialModel(tree, ReadObject<Topology>(args[2]), by_pdf, variance_floor), binary);
    std::vector<float> occupancies;
    for (const GaussianStats& stats : by_pdf) occupancies.push_back(static_cast<float>(stats.count));
    if (!occupancies_name.empty()) WriteObject(occupancies_name, occupancies, binary);
  });
}
