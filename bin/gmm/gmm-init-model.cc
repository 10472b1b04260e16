#include "base/program.h"
#include "gmm/estimate.h"
#include "hmm/tree_stats.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a model with one Gaussian for each leaf of a tree, or with the likest GMM of an old model.\n"
      "Usage: gmm-init-model [options] <tree> <tree-stats> <topology> <model-out> [<old-tree> <old-model>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    double variance_floor = 0.01;
    std::string occupancies_name;
    options.Add("var-floor", &variance_floor, "The least variance");
    options.Add("write-occs", &occupancies_name, "Write the number of frames of each pdf to this file");
    const auto args = options.Parse(4, 6);
    if (args[4].empty() != args[5].empty()) Fail("give both the old tree and the old model");

    const auto tree = ReadObject<ContextDependency>(args[0]);
    const auto tree_stats = ReadObject<TreeStats>(args[1]);
    const std::vector<GaussianStats> by_pdf = tree_stats.SumByPdf(tree);
    GmmModel model = InitialModel(tree, ReadObject<Topology>(args[2]), by_pdf, variance_floor);
    if (!args[4].empty()) {
      const auto old_tree = ReadObject<ContextDependency>(args[4]);
      const auto old_model = ReadObject<GmmModel>(args[5]);
      if (old_tree.num_pdfs() != std::ssize(old_model.pdfs) || old_model.dim() != model.dim())
        Fail("{} does not fit {}, or the features of {}", args[5], args[4], args[1]);
      for (int pdf = 0; const int old_pdf : tree_stats.LikestPdfs(tree, old_tree)) {
        if (old_pdf >= 0) model.pdfs[pdf] = old_model.pdfs[old_pdf];
        ++pdf;
      }
    }
    WriteObject(args[3], model, binary);
    std::vector<float> occupancies;
    for (const GaussianStats& stats : by_pdf) occupancies.push_back(static_cast<float>(stats.count));
    if (!occupancies_name.empty()) WriteObject(occupancies_name, occupancies, binary);
  });
}
