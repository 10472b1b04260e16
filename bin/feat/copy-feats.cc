#include "base/program.h"
#include "feat/feature_writer.h"
#include "table/specifier.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies features, and can compress them.\n"
      "Usage: copy-feats [options] <feats-rspecifier> <feats-wspecifier>\n"
      "   or: copy-feats [options] <file-in> <file-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    FeatureWriterOptions writing;
    bool binary = true;
    writing.Register(options);
    options.Add("binary", &binary, "Write a single file in binary");
    options.AddFixed("htk-in", "false");
    options.AddFixed("sphinx-in", "false");
    const auto args = options.Parse(2);
    if (!IsSpecifier(args[0])) return writing.WriteAlone(args[1], ReadObject<Matrix>(args[0]), binary);

    FeatureWriter writer(args[1], writing);
    int64_t count = 0;
    for (const auto& [key, features] : SequentialReader<Matrix>(args[0])) {
      writer.Write(key, features);
      ++count;
    }
    if (count == 0) Fail("{} has no entries", args[0]);
    writer.Commit();
    Log("Copied {} feature matrices.", count);
  });
}
