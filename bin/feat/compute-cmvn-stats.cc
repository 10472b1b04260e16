#include "base/program.h"
#include "feat/cmvn.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Sums the statistics for apply-cmvn: per utterance, per speaker or, into a single file, over "
      "everything.\n"
      "Usage: compute-cmvn-stats [options] <feats-rspecifier> (<stats-wspecifier>|<stats-file>)";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string spk2utt, weights_specifier;
    bool binary = true;
    options.Add("spk2utt", &spk2utt, "A table of each speaker's utterances; gives statistics per speaker");
    options.Add("weights", &weights_specifier, "A table with a weight for each frame");
    options.Add("binary", &binary, "Write a single file in binary");
    const auto args = options.Parse(2);

    std::optional<RandomAccessReader<std::vector<float>>> weights;
    if (!weights_specifier.empty()) weights.emplace(weights_specifier);
    int64_t utterances = 0;
    DoubleMatrix stats;
    const auto add = [&](const std::string& utterance, const Matrix& features) {
      InContext("utterance '" + utterance + "'", [&] {
        AccumulateCmvn(features, weights ? weights->At(utterance) : std::span<const float>(), stats);
      });
      ++utterances;
    };

    if (!spk2utt.empty()) {
      RandomAccessReader<Matrix> features(args[0]);
      MapTable<std::vector<std::string>>(spk2utt, args[1], [&](const std::string&, const auto& spoken) {
        if (spoken.empty()) Fail("the speaker has no utterances");
        for (const std::string& utterance : spoken) add(utterance, features.At(utterance));
        return std::exchange(stats, {});
      });
    } else if (IsSpecifier(args[1])) {
      MapTable<Matrix>(args[0], args[1], [&](const std::string& utterance, const Matrix& features) {
        add(utterance, features);
        return std::exchange(stats, {});
      });
    } else {
      for (const auto& [utterance, features] : SequentialReader<Matrix>(args[0])) add(utterance, features);
      if (utterances == 0) Fail("{} has no entries", args[0]);
      WriteObject(args[1], stats, binary);
    }
    Log("Summed the statistics of {} utterances.", utterances);
  });
}
