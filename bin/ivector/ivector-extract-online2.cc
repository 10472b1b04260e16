#include "base/program.h"
#include "ivector/online_ivectors.h"
#include "ivector/utterances.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes an i-vector every few frames, from the frames so far and the speaker's earlier utterances.\n"
      "Usage: ivector-extract-online2 --config=<ivector_extractor.conf> [options] <spk2utt-rspecifier>\n"
      "           <feats-rspecifier> <ivectors-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    OnlineIvectorOptions settings;
    bool repeat = false;
    std::string weight_table;
    int tolerance = 0;
    settings.Register(options);
    options.Add("repeat", &repeat, "Write a row for every frame");
    options.Add("frame-weights-rspecifier", &weight_table, "A table of a weight for each frame");
    options.Add("length-tolerance", &tolerance, "The frames by which the weights may be long or short");
    options.AddIgnored("num-threads");
    const auto args = options.Parse(3);

    OnlineIvectorComputer computer(settings);
    FrameWeights weights(weight_table, tolerance);
    TableWriter<Matrix> writer(args[2]);
    ForEachUtteranceBySpeaker(args[0], args[1], [&](const SpeakersUtterance& utterance) {
      if (!weights.Load(utterance.key, utterance.features.rows())) return false;
      if (utterance.new_speaker) computer.ForgetSpeaker();
      writer.Write(utterance.key, computer.Compute(utterance.features, weights.values(), repeat));
      return true;
    });
    writer.Commit();
  });
}
