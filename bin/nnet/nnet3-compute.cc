#include "base/program.h"
#include "base/progress.h"
#include "model/inference.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a network's output for each utterance.\n"
      "Usage: nnet3-compute [options] <nnet-in> <features-rspecifier> <matrix-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    DeviceOptions device_options;
    InferenceOptions inference;
    float acoustic_scale = 1;
    bool apply_exp = false, use_priors = false;
    device_options.Register(options);
    inference.Register(options);
    options.Add("acoustic-scale", &acoustic_scale, "Multiply the output by this");
    options.Add("apply-exp", &apply_exp, "Write the exponential of the output");
    options.Add("use-priors", &use_priors, "Subtract the log priors of an acoustic model");
    const auto args = options.Parse(3);

    const auto device = OpenDevice(device_options);
    NnetModel model = use_priors ? ReadAcousticModel(args[0]) : ReadObject<NnetModel>(args[0]);
    if (!use_priors) model.priors.clear();
    Inference computer(*device, std::move(model.network), model.priors, inference);
    Progress progress("utterances");
    MapTable<Matrix>(args[1], args[2], [&](const std::string& key, const Matrix& features) {
      Matrix output = computer.Compute(features, key);
      if (acoustic_scale != 1 || apply_exp) {
        for (float& x : output.values()) x = apply_exp ? std::exp(acoustic_scale * x) : acoustic_scale * x;
      }
      progress.Advance();
      return output;
    });
    Log("Done {} utterances, failed for 0", progress.done());
  });
}
