#include "base/program.h"
#include "ivector/online_cmvn.h"
#include "ivector/utterances.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Normalises each frame by the frames before it, as a live decoder would.\n"
      "Usage: apply-cmvn-online [options] <global-stats> <feats-rspecifier> <feats-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    OnlineCmvnOptions settings;
    std::string spk2utt;
    settings.Register(options);
    options.Add("spk2utt", &spk2utt,
                "A table of each speaker's utterances, so that earlier ones help later ones");
    const auto args = options.Parse(3);

    const OnlineCmvn cmvn(settings, ReadObject<DoubleMatrix>(args[0]));
    TableWriter<Matrix> writer(args[2]);
    OnlineCmvn::Past past;
    ForEachUtteranceBySpeaker(spk2utt, args[1], [&](const SpeakersUtterance& utterance) {
      if (utterance.new_speaker) past = {};
      writer.Write(utterance.key, cmvn.Normalize(utterance.features, past));
      past.EndUtterance();
      return true;
    });
    writer.Commit();
  });
}
