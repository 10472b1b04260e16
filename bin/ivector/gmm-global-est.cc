#include "base/program.h"
#include "gmm/mixture_training.h"
#include "ivector/ubm_training.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Re-estimates a diagonal GMM by maximum likelihood, and can then split Gaussians.\n"
      "Usage: gmm-global-est [options] <gmm-in> <stats> <gmm-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    GmmUpdateOptions update;
    int size = 0;
    double perturbation = 0.01;
    RegisterUbmUpdate(update, options);
    options.Add("update-flags", &update.parts, "What to update: m(eans), v(ariances), w(eights)");
    options.Add("mix-up", &size, "Split Gaussians until there are this many");
    options.Add("perturb-factor", &perturbation,
                "How far the halves of a split move, in standard deviations");
    const auto args = options.Parse(3);

    const auto stats = ReadObject<MixtureStats>(args[1]);
    GmmUpdateReport report;
    const DiagGmm gmm = UpdateUbm(ReadObject<DiagGmm>(args[0]), stats, update, report);
    Log("Overall objective function improvement is {:.6g} per frame over {:.6g} frames.",
        report.gmm_gain / stats.TotalCount(), stats.TotalCount());
    Log("Removed {} rare Gaussians and floored {} variances", report.removed, report.floored_variances);
    WriteObject(args[2], SplitMixture(gmm, size, perturbation, Random(gmm.size(), "mix-up")), binary);
  });
}
