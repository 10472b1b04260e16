#include "base/program.h"
#include "feat/cmvn.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Normalises the means, and perhaps the variances, of features.\n"
      "Usage: apply-cmvn [options] (<stats-rspecifier>|<stats-file>) <feats-rspecifier> <feats-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    CmvnOptions cmvn;
    std::string utt2spk;
    cmvn.Register(options);
    options.Add("utt2spk", &utt2spk, "A table of each utterance's speaker, for statistics per speaker");
    const auto args = options.Parse(3);
    if (cmvn.variances && !cmvn.means) Fail("--norm-vars=true needs --norm-means=true");
    if (!cmvn.means) return Log("Copied {} utterances unchanged.", CopyTable<Matrix>(args[1], args[2]));

    TableOrFile<DoubleMatrix> stats(args[0], utt2spk);
    const int64_t count = MapTable<Matrix>(args[1], args[2], [&](const std::string& key, Matrix features) {
      ApplyCmvn(cmvn, stats.At(key), features);
      return features;
    });
    Log("Normalised {} utterances.", count);
  });
}
