#include "base/program.h"
#include "feat/transforms.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes the transform that applies B and then A. Each is a table or a file; a table gives a table.\n"
      "Usage: compose-transforms [options] <A> <B> <out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    bool affine = false;
    std::string utt2spk;
    options.Add("b-is-affine", &affine, "The last column of B is an offset");
    options.Add("utt2spk", &utt2spk,
                "A table of each utterance's speaker, if A is per utterance and B per speaker");
    const auto args = options.Parse(3);

    if (IsSpecifier(args[0])) {
      TableOrFile<Matrix> first(args[1], utt2spk);
      MapTable<Matrix>(args[0], args[2], [&](const std::string& key, const Matrix& second) {
        return ComposeTransforms(second, first.At(key), affine);
      });
    } else {
      if (!utt2spk.empty()) Fail("--utt2spk needs two tables, but {} is a single file", args[0]);
      const auto second = ReadObject<Matrix>(args[0]);
      MapTableOrFile<Matrix>(args[1], args[2], binary,
                             [&](const Matrix& first) { return ComposeTransforms(second, first, affine); });
    }
  });
}
