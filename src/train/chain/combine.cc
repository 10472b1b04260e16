#include "train/chain/combine.h"

#include "base/log.h"
#include "model/edit.h"
#include "model/model.h"
#include "table/table.h"
#include "train/chain/chain2.h"
#include "wfst/fst_io.h"

namespace jebena {

void CombineOptions::Register(Options& options) {
  chain.Register(options);
  options.Add("max-objective-evaluations", &max_objective_evaluations,
              "With more models, only some averages are scored");
  options.Add("batchnorm-test-mode", &batchnorm_test_mode, "Score with the stored batch-norm statistics");
  options.AddFixed("dropout-test-mode", "true");
}

Network CombineNetworks(Device& device, const std::vector<std::string>& files, const Fst& den,
                        const std::vector<ChainExample>& examples, const CombineOptions& options) {
  if (examples.empty()) Fail("there are no examples to score the models on");
  if (options.max_objective_evaluations < 1) Fail("--max-objective-evaluations must be at least 1");
  const auto read = options.is_chain2 ? ReadChain2Network : ReadNetwork;
  Network average = read(files[0]), best = average;
  Lfmmi criterion(device, den, average.DimOf(Node::kOutput, "output"), options.chain);
  const auto objective_of = [&](Network& network) {
    Engine engine(device, network.Compile());
    const Mode mode = options.batchnorm_test_mode ? Mode::kInference : Mode::kBatchStatistics;
    Score score;
    for (const ChainExample& example : examples) score += ScoreExample(example, mode, criterion, engine);
    return score.is_finite() ? (score.log_probability + score.l2_term) / score.frames : -INFINITY;
  };

  const int count = static_cast<int>(files.size());
  const int period = (count + options.max_objective_evaluations - 1) / options.max_objective_evaluations;
  const double first_objective = objective_of(average);
  double best_objective = first_objective;
  int best_count = 1;
  for (int n = 2; n <= count; ++n) {
    Network next = read(files[n - 1]);
    const float share = 1.0F / static_cast<float>(n);
    ScaleNetwork(1 - share, average);
    InContext(files[n - 1], [&] { AddNetwork(share, std::move(next), average); });
    if ((n - 1) % period != 0 && n != count) continue;
    const double objective = objective_of(average);
    Log("The average of {} of {} models scores {:g}", n, count, objective);
    if (objective > best_objective)
      std::tie(best, best_objective, best_count) = std::tuple(average, objective, n);
  }
  if (!std::isfinite(best_objective)) Fail("no average of the models has a finite objective");
  Log("Combining {} nnets, objective function changed from {:g} to {:g}", best_count, first_objective,
      best_objective);

  // Every branch has batch norms of its own.
  std::vector<std::string> outputs;
  for (const Node& node : best.nodes) {
    if (node.kind == Node::kOutput) outputs.push_back(node.name);
  }
  ResetStatistics(best);
  Engine engine(device, best.Compile());
  for (const ChainExample& example : examples)
    RunExample(example, Mode::kBatchStatistics, outputs, engine).RecordStatistics();
  return best;
}

void RunCombination(Options& options, bool is_chain2) {
  bool binary = true;
  options.Add("binary", &binary, "Write the binary form");
  DeviceOptions device_options;
  CombineOptions combining{.is_chain2 = is_chain2};
  device_options.Register(options);
  combining.Register(options);
  const auto args = options.Parse(4, Options::kUnlimited);

  const auto device = OpenDevice(device_options);
  std::vector<ChainExample> examples;
  for (auto& [key, example] : SequentialReader<ChainExample>(args[args.size() - 2])) {
    if (is_chain2) CheckChain2Key(key);
    examples.push_back(std::move(example));
  }
  const Fst den = ReadFst(is_chain2 ? Chain2Denominator(args[0]) : args[0]);
  Network best = CombineNetworks(*device, {args.begin() + 1, args.end() - 2}, den, examples, combining);
  if (is_chain2) SwapChain2Outputs(best);
  WriteObject(args.back(), best, binary);
  Log("Finished combining neural nets, wrote model to {}", args.back());
}

}  // namespace jebena
