#include "base/program.h"
#include "feat/extraction.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Computes mel filter-bank energies from audio.\n"
      "Usage: compute-fbank-feats [options] <wav-rspecifier> <feats-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ExtractionOptions extraction(MelKind::kFilterBank);
    extraction.Register(options);
    const auto args = options.Parse(2);
    ExtractFeatures(extraction, args[0], args[1]);
  });
}
