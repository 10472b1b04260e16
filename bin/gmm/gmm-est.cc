#include "base/program.h"
#include "gmm/estimate.h"
#include "gmm/mix_up.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Re-estimates a GMM model by maximum likelihood, and can then split Gaussians.\n"
      "Usage: gmm-est [options] <model-in> <stats> <model-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    GmmUpdateOptions update;
    MixUpOptions growth;
    std::string occupancies_name;
    update.Register(options);
    growth.Register(options);
    options.Add("write-occs", &occupancies_name, "Write the number of frames of each pdf to this file");
    const auto args = options.Parse(3);

    auto model = ReadObject<GmmModel>(args[0]);
    const auto stats = ReadObject<GmmStats>(args[1]);
    if (!(stats.frames > 0)) Fail("{} holds no frames", args[1]);
    const GmmUpdateReport report = UpdateModel(stats, update, model);
    const auto log_per_frame = [&](const char* before, double total, const char* after) {
      Log("{} {:.6g} {}over {} frames.", before, total / stats.frames, after, stats.frames);
    };
    log_per_frame("Transition model update: Overall", report.transition_gain,
                  "log-like improvement per frame ");
    log_per_frame("GMM update: Overall", report.gmm_gain, "objective function improvement per frame ");
    log_per_frame("GMM update: Overall avg like per frame =", stats.log_likelihood, "");
    Log("Removed {} rare Gaussians; {} variance elements floored in {} Gaussians, out of {}", report.removed,
        report.floored_variances, report.floored_gaussians, model.NumGaussians());

    const std::vector<float> occupancies = stats.Occupancies();
    MixUp(occupancies, growth, model);
    if (!occupancies_name.empty()) WriteObject(occupancies_name, occupancies, /*binary=*/false);
    WriteObject(args[2], model, binary);
  });
}
