#include "base/program.h"
#include "feat/extraction.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Computes mel cepstra from audio.\n"
      "Usage: compute-mfcc-feats [options] <wav-rspecifier> <feats-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ExtractionOptions extraction(MelKind::kCepstra);
    extraction.Register(options);
    const auto args = options.Parse(2);
    ExtractFeatures(extraction, args[0], args[1]);
  });
}
