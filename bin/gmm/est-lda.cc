#include "base/program.h"
#include "gmm/lda.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Estimates the projection that tells the classes of acc-lda apart best.\n"
      "Usage: est-lda [options] <matrix-out> <stats-in>...";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    FeatureTransformOptions lda{
        .dim = 40, .within_class_factor = 1, .max_singular_value = 0, .remove_offset = false};
    bool allow_large_dim = false;
    std::string full_name;
    options.Add("dim", &lda.dim, "Directions to keep");
    options.Add("within-class-factor", &lda.within_class_factor, "The within-class variance to aim at");
    options.Add("remove-offset", &lda.remove_offset, "Add a column that makes the mean zero");
    options.Add("allow-large-dim", &allow_large_dim, "Allow more directions than the classes can determine");
    options.Add("write-full-matrix", &full_name, "Write the matrix of all directions to this file");
    const auto args = options.Parse(2, Options::kUnlimited);

    const LdaStats stats = SumLdaFiles(std::span(args).subspan(1));
    if (lda.dim < 1) Fail("--dim must be positive");
    if (lda.dim >= stats.num_classes() && !allow_large_dim) {
      Fail("{} classes determine fewer than --dim={} directions; lower it, or give --allow-large-dim",
           stats.num_classes(), lda.dim);
    }
    Log("Data count is {:.7g}", stats.count());
    WriteObject(args[0], EstimateFeatureTransform(stats, lda), binary);
    if (full_name.empty()) return;
    lda.dim = stats.dim();
    WriteObject(full_name, EstimateFeatureTransform(stats, lda), binary);
  });
}
