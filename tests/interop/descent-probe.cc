// Shows pytorch_twin.py what a few steps of CTC training do.
#include "base/program.h"
#include "criteria/labels.h"
#include "model/arch.h"
#include "model/xconfig.h"
#include "table/table.h"
#include "train/trainer.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Trains a new network on one batch, longest first, and writes its first parameters, their gradients "
      "and\n"
      "outputs, and the mean loss before each step.\n"
      "Usage: descent-probe [options] <arch-or-xconfig> <features-rspecifier> <targets-rspecifier> "
      "<wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    DeviceOptions device_options;
    TrainerOptions training;
    int steps = 1, labels = 29;
    float rate = 0.001F;
    device_options.Register(options);
    training.optimizer.Register(options);
    options.Add("steps", &steps, "Updates");
    options.Add("labels", &labels, "NLABEL");
    options.Add("rate", &rate, "The learning rate");
    options.Add("clip", &training.max_grad_norm, "If positive, the gradient's largest norm");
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
    const std::vector<float> weights(features.size(), 1);
    const float share = 1 / static_cast<float>(features.size());
    Network network;
    network.AddConfigText(args[0].ends_with(".arch") ? ExpandArch(args[0], features[0].cols(), labels)
                                                     : ExpandXconfig(args[0]).final_config,
                          1);

    const auto device = OpenDevice(device_options);
    const auto ctc = MakeCtc(*device);
    Trainer trainer(*device, network, *ctc, training);
    const Graph& graph = trainer.engine().graph();
    TableWriter<Matrix> out(args[3]);
    Matrix losses(1, steps), output;
    for (int step = 0; step < steps; ++step) {
      Computation& computation =
          trainer.Prepare(WholeSequences(Mode::kTraining, lengths), LabelTargets{targets, weights});
      computation.SetSequences(0, inputs);
      losses(0, step) =
          static_cast<float>(-share * trainer.Run(computation, {0, "dropout"}, &output).log_probability);
      if (step == 0) out.Write("output", computation.Split(0, output)[0]);
      for (int i = 0; step == 0 && i < std::ssize(graph.parameters); ++i) {
        Matrix gradient(trainer.optimizer().gradients()[i]);
        for (float& value : gradient.values()) value *= share;
        out.Write("parameters/" + graph.parameter_names[i], graph.parameters[i]->values);
        out.Write("gradient/" + graph.parameter_names[i], gradient);
      }
      trainer.Step({.rate = rate});
    }
    out.Write("losses", losses);
    out.Commit();
  });
}
