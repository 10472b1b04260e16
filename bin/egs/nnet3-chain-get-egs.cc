#include "base/program.h"
#include "chain/make_examples.h"
#include "table/table.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Cuts utterances into chain examples. Without the FST, they need nnet3-chain-normalize-egs "
      "afterwards.\n"
      "Usage: nnet3-chain-get-egs [options] [<normalization-fst>] <features-rspecifier> "
      "<supervision-rspecifier> <egs-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ExampleOptions settings;
    std::string ivector_table, weight_table, model_file;
    float normalization_scale = 1;
    settings.Register(options);
    options.Add("online-ivectors", &ivector_table, "Rspecifier of a matrix of i-vectors for each utterance");
    options.Add("ivectors", &ivector_table, "The same as --online-ivectors");
    options.Add("deriv-weights-rspecifier", &weight_table, "A factor for the gradient of each output frame");
    options.Add("normalization-fst-scale", &normalization_scale, "Scale of the normalization FST's costs");
    options.Add(
        "transition-model", &model_file,
        "Make unconstrained examples, from supervision made with this model and --convert-to-pdfs=false");
    auto args = options.Parse(3, 4);

    std::optional<Normalizer> normalizer;
    if (!args[3].empty()) {
      normalizer.emplace(ReadFst(args[0]), normalization_scale);
      args.erase(args.begin());
    }
    std::optional<TransitionModel> model;
    if (!model_file.empty()) model = ReadTransitionModel(model_file);
    ExampleMaker maker(settings, std::move(normalizer), std::move(model));
    RandomAccessReader<Supervision> supervisions(args[1]);
    std::optional<RandomAccessReader<Matrix>> ivectors;
    std::optional<RandomAccessReader<std::vector<float>>> weights;
    if (!ivector_table.empty()) ivectors.emplace(ivector_table);
    if (!weight_table.empty()) weights.emplace(weight_table);
    TableWriter<ChainExample> writer(args[2]);
    const auto write = [&](const std::string& key, const ChainExample& example) {
      writer.Write(key, example);
    };

    for (const auto& [key, features] : SequentialReader<StoredMatrix>(args[0])) {
      const Supervision* supervision = supervisions.Find(key);
      if (!supervision) {
        maker.Lose(key, "it has no supervision");
        continue;
      }
      const SupervisedUtterance utterance{key, features, *supervision,
                                          ivectors ? ivectors->Find(key) : nullptr,
                                          weights ? weights->Find(key) : nullptr};
      if (ivectors && !utterance.ivectors) {
        maker.Lose(key, "it has no i-vectors");
      } else if (weights && !utterance.deriv_weights) {
        maker.Lose(key, "it has no derivative weights");
      } else {
        InContext(key, [&] { maker.Add(utterance, write); });
      }
    }
    maker.LogSummary();
    if (maker.num_examples() == 0) Fail("no utterance gave an example");
    writer.Commit();
  });
}
