#include "base/program.h"
#include "graph/compile.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a graph for each transcript, with the phones of its n-th word under the key UTTERANCE.n. Phone "
      "1 is the pause.\n"
      "Usage: compile-train-graphs-without-lexicon [options] <tree> <model> <transcripts-rspecifier> "
      "<phones-rspecifier> <graphs-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    TrainingGraphOptions settings;
    settings.Register(options);
    const auto args = options.Parse(5);

    const auto tree = ReadObject<ContextDependency>(args[0]);
    const TransitionModel model = ReadTransitionModel(args[1]);
    const GraphCompiler compiler(tree, model, Fst{0, std::vector<Fst::State>(1)}, {}, settings.scales);
    std::map<std::string, std::vector<int>> lexicon;
    for (auto& [key, phones] : SequentialReader<std::vector<int>>(args[3])) lexicon[key] = std::move(phones);
    WriteTrainingGraphs<std::vector<int>>(args[2], args[4], [&](const auto& entry) {
      std::vector<std::vector<int>> phones;
      while (phones.size() < entry.value.size()) {
        const std::string key = fmt::format("{}.{}", entry.key, phones.size());
        if (phones.emplace_back(lexicon[key]).empty()) Fail("{} has no phones for {}", args[3], key);
      }
      return compiler.TrainingGraph(entry.value, phones, /*pause=*/1);
    });
  });
}
