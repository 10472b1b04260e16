// Shows pytorch_twin.py what a few steps of CTC training do.
#include "base/program.h"
#include "criteria/criteria.h"
#include "nnet/arch.h"
#include "nnet/gradient_descent.h"
#include "nnet/sequences.h"
#include "nnet/xconfig.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Trains a new network on one batch, longest first, and writes its first parameters, their gradients "
      "and\n"
      "the mean loss before each step.\n"
      "Usage: descent-probe [options] <arch-or-xconfig> <features-rspecifier> <targets-rspecifier> "
      "<wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    DeviceOptions device_options;
    DescentOptions descent_options;
    int steps = 1, labels = 29;
    float rate = 0.001F, clip = 0;
    device_options.Register(options);
    descent_options.Register(options);
    options.Add("steps", &steps, "Updates");
    options.Add("labels", &labels, "NLABEL");
    options.Add("rate", &rate, "The learning rate");
    options.Add("clip", &clip, "If positive, the gradient's largest norm");
    const auto args = options.Parse(4);

    std::vector<Matrix> features;
    std::vector<Labels> targets;
    std::vector<int> lengths;
    RandomAccessReader<Labels> target_table(args[2]);
    for (SequentialReader<Matrix> table(args[1]); auto entry = table.Next();) {
      targets.push_back(*target_table.Find(entry->key));
      lengths.push_back(features.emplace_back(std::move(entry->value)).rows());
    }
    const std::vector<ConstMatrixView> inputs(features.begin(), features.end());
    const std::vector<float> weights(features.size(), 1 / static_cast<float>(features.size()));
    Network network;
    network.AddConfigText(args[0].ends_with(".arch") ? ExpandArch(args[0], features[0].cols(), labels)
                                                     : ExpandXconfig(args[0]).final_config,
                          1);

    const auto device = OpenDevice(device_options);
    Engine engine(*device, network);
    GradientDescent descent(engine, descent_options);
    TableWriter<Matrix> out(args[3]);
    Matrix losses(1, steps);
    for (int step = 0; step < steps; ++step) {
      Computation& computation = engine.Prepare(WholeSequences(Mode::kTraining, lengths));
      SetInput(*device, computation, inputs);
      computation.Forward();
      const LabelledBatch batch{computation.Output(0), OutputLayout(computation), targets, weights};
      for (const double loss : CtcLoss(*device, batch, computation.OutputGradient(0)))
        losses(0, step) += static_cast<float>(loss * weights[0]);
      descent.Accumulate(computation);
      for (int i = 0; step == 0 && i < std::ssize(network.components); ++i) {
        const auto& [name, component] = network.components[i];
        if (!IsTrainable(component)) continue;
        out.Write("parameters/" + name, *ParametersOf(component));
        out.Write("gradient/" + name, Matrix(descent.Gradient(i)));
      }
      const auto norm = static_cast<float>(std::sqrt(descent.SquaredNorm()));
      descent.Step(rate, clip > 0 && norm > clip ? clip / norm : 1);
    }
    out.Write("losses", losses);
    out.Commit();
  });
}
