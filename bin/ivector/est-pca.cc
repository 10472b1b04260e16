#include "base/program.h"
#include "base/progress.h"
#include "ivector/pca.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Estimates a transform to the principal components of features.\n"
      "Usage: est-pca [options] (<feats-rspecifier>|<vector-rspecifier>) <matrix-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    bool center = false, whiten = false, vectors = false;
    int dim = -1;
    std::string full_name;
    options.Add("dim", &dim, "The components to keep; all, unless this is positive");
    options.Add("normalize-mean", &center, "Make an affine transform that takes the mean to zero");
    options.Add("normalize-variance", &whiten, "Give each component the variance 1");
    options.Add("read-vectors", &vectors, "The table holds vectors, not matrices");
    options.Add("write-full-matrix", &full_name, "Write the transform with all its rows to this file");
    const auto args = options.Parse(2);

    PcaStats stats;
    Progress progress("utterances");
    const auto add = [&](const std::string& key, ConstMatrixView rows) {
      InContext(key, [&] { stats.Add(rows); });
      progress.Advance();
    };
    if (vectors) {
      for (const auto& [key, x] : SequentialReader<std::vector<float>>(args[0])) {
        add(key, {x.data(), 1, static_cast<int>(x.size())});
      }
    } else {
      for (const auto& [key, features] : SequentialReader<Matrix>(args[0])) add(key, features);
    }
    const PcaStats::Result pca = InContext(args[0], [&] { return stats.Estimate(center, whiten); });
    if (dim > pca.transform.rows())
      Fail("--dim={} is more than the {} of the features", dim, pca.transform.rows());
    if (dim <= 0) dim = pca.transform.rows();
    double all = 0, kept = 0;
    for (int d = 0; d < pca.transform.rows(); ++d) {
      all += pca.variances[d];
      if (d < dim) kept = all;
    }
    Log("Over {} frames: Sum of PCA eigenvalues is {:.6g}, sum of kept eigenvalues is {:.6g}", stats.count(),
        all, kept);
    if (!full_name.empty()) WriteObject(full_name, pca.transform, binary);
    WriteObject(args[1], Matrix(pca.transform.Rows(0, dim)), binary);
  });
}
