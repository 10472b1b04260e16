#include "base/program.h"
#include "base/text.h"
#include "decoder/flat_start.h"
#include "hmm/transition_model.h"
#include "table/table.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes first alignments from the signal: quiet stretches are silence, and the phones share the rest.\n"
      "Usage: align-around-pauses [options] <silence-phone> <model> <graphs-rspecifier> "
      "<features-rspecifier> "
      "<alignments-wspecifier>\n"
      "The first feature must be a level, as an MFCC's is. Of the model, only the HMMs are used.";
  return RunProgram(argc, argv, usage, [](Options& options) {
    float range = 27;
    options.Add("range", &range, "How far quiet is below loud in that feature; 27 is 25 dB with 23 mel bins");
    const auto args = options.Parse(5);

    const int silence = InContext("the silence phone", [&] { return Parse<int>(args[0]); });
    const TransitionModel model = ReadTransitionModel(args[1]);
    RandomAccessReader<Matrix> features_reader(args[3]);
    TableWriter<std::vector<int>> writer(args[4]);
    int done = 0;
    std::vector<std::string> failed;
    for (const auto& [key, graph] : SequentialReader<Fst>(args[2])) {
      const Matrix* features = features_reader.Find(key);
      std::vector<float> levels(features && !features->empty() ? features->rows() : 0);
      for (int t = 0; t < levels.size(); ++t) levels[t] = (*features)(t, 0);
      const Random random = Random(0, "align-equal").For(key);
      const auto path = AlignAroundPauses(graph, model, silence, FindPauses(levels, range), random);
      if (path && !path->empty()) {
        writer.Write(key, *path);
        ++done;
      } else {
        failed.push_back(key);
      }
    }
    WarnOfUtterances("have too few frames for their transcripts", failed);
    Log("Done {}, errors on {}", done, failed.size());
    if (done == 0) Fail("no utterance was aligned");
    writer.Commit();
  });
}
