#include "base/program.h"
#include "chain/make_examples.h"
#include "table/table.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a chain example of each whole utterance, from its graph by compile-train-graphs. Without the\n"
      "normalization FST, the examples need nnet3-chain-normalize-egs afterwards. With --num-frames, each\n"
      "utterance's tempo is changed to the nearest of those lengths.\n"
      "Usage: nnet3-chain-e2e-get-egs [options] [<normalization-fst>] <features-rspecifier> "
      "<graphs-rspecifier> "
      "<transition-model> <egs-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ExampleOptions settings = {.num_frames = "-1"};
    std::string ivector_table;
    double length_step = 0;
    settings.Register(options);
    options.Add("online-ivectors", &ivector_table, "Rspecifier of a matrix of i-vectors for each utterance");
    options.Add("ivectors", &ivector_table, "The same as --online-ivectors");
    options.Add(
        "length-step", &length_step,
        "If positive, change each utterance's tempo to the nearest of lengths that are this share apart");
    auto args = options.Parse(4, 5);
    if (!(length_step >= 0 && length_step <= 1)) Fail("--length-step must be from 0 to 1");
    if (length_step > 0 && settings.num_frames != "-1") Fail("give --length-step or --num-frames, not both");

    std::optional<Normalizer> normalizer;
    if (!args[4].empty()) {
      normalizer.emplace(ReadFst(args[0]), 1);
      args.erase(args.begin());
    }
    ExampleMaker maker(settings, std::move(normalizer));
    RandomAccessReader<Fst> graphs(args[1]);
    const TransitionModel model = ReadTransitionModel(args[2]);
    std::optional<RandomAccessReader<Matrix>> ivectors;
    if (!ivector_table.empty()) ivectors.emplace(ivector_table);
    TableWriter<ChainExample> writer(args[3]);
    const auto write = [&](const std::string& key, const ChainExample& example) {
      writer.Write(key, example);
    };

    for (const Entry<StoredMatrix>& entry : SequentialReader<StoredMatrix>(args[0])) {
      const Fst* graph = graphs.Find(entry.key);
      const Matrix* own_ivectors = ivectors ? ivectors->Find(entry.key) : nullptr;
      if (!graph || graph->start == kNoState) {
        maker.Lose(entry.key, "it has no graph");
      } else if (ivectors && !own_ivectors) {
        maker.Lose(entry.key, "it has no i-vectors");
      } else {
        InContext(entry.key, [&] {
          maker.AddWhole({entry.key, entry.value, *graph, own_ivectors}, model, length_step, write);
        });
      }
    }
    maker.LogSummary();
    if (maker.num_examples() == 0) Fail("no utterance gave an example");
    writer.Commit();
  });
}
