#include <cmath>

#include "base/program.h"
#include "base/text.h"
#include "hmm/goodness.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes how well each aligned phone is pronounced, and its features under the key UTTERANCE.n. The "
      "phones are those of the alignments, and their table is not read.\n"
      "Usage: compute-gop [options] <model> <alignments-rspecifier> <phones-rspecifier> "
      "<posteriors-rspecifier> <goodness-wspecifier> <features-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool are_logs = true;
    std::string phone_map, skipped = "0";
    options.Add("log-applied", &are_logs, "The posteriors are logs, as from nnet3-compute");
    options.Add("phone-map", &phone_map,
                "A file with each phone's number and that of the phone that it counts as");
    options.Add("skip-phones-string", &skipped, "Those that get no score, such as 0:1:2");
    const auto args = options.Parse(6);

    const TransitionModel model = ReadTransitionModel(args[0]);
    const PronunciationScorer scorer(model, phone_map, ParseIntList(skipped));
    RandomAccessReader<std::vector<int>> alignments(args[1]);
    TableWriter<Posterior> goodness(args[4]);
    TableWriter<std::vector<float>> features(args[5]);
    std::vector<std::string> unaligned;
    int done = 0;
    for (Entry<Matrix>& entry : SequentialReader<Matrix>(args[3])) {
      const std::vector<int>* alignment = alignments.Find(entry.key);
      if (alignment == nullptr) {
        unaligned.push_back(entry.key);
        continue;
      }
      for (float& value : entry.value.values()) value = are_logs ? std::exp(value) : value;
      Posterior phones;
      for (const auto& score : InContext(entry.key, [&] { return scorer.Scores(*alignment, entry.value); })) {
        features.Write(fmt::format("{}.{}", entry.key, phones.size()), score.features);
        phones.push_back({{score.phone, score.goodness}});
      }
      goodness.Write(entry.key, phones);
      ++done;
    }
    WarnOfUtterances("have no alignment", unaligned);
    Log("Processed {} prob matrices.", done);
    if (done == 0) Fail("{} has none of the utterances", args[1]);
    goodness.Commit(), features.Commit();
  });
}
