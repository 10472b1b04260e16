#include "base/program.h"
#include "gmm/frame_block.h"
#include "gmm/gmm_model.h"
#include "hmm/aligned_frames.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Computes the log-likelihood of every pdf at every frame.\n"
      "Usage: gmm-compute-likes [options] <model> <features-rspecifier> <likelihoods-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(3);

    const auto model = ReadObject<GmmModel>(args[0]);
    TableWriter<Matrix> writer(args[2]);
    int count = 0;
    for (const Entry<Matrix>& entry : SequentialReader<Matrix>(args[1])) {
      InContext(entry.key, [&] { CheckFeatures(entry.value, model.dim()); });
      writer.Write(entry.key, AllLogLikelihoods(model.pdfs, entry.value));
      ++count;
    }
    if (count == 0) Fail("{} has no entries", args[1]);
    writer.Commit();
    Log("Done {} utterances.", count);
  });
}
