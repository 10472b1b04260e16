#include "base/program.h"
#include "bundle/online_decoding.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Decodes recordings as if they were live, with i-vectors that follow each speaker, and writes "
      "lattices.\n"
      "Usage: online2-wav-nnet3-latgen-faster [options] <model> <graph> <spk2utt-rspecifier> "
      "<wav-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    OnlineDecoding decoding;
    decoding.Register(options);
    const auto args = options.Parse(5);
    decoding.Run(args[0], args[1], args[2], args[3], args[4]);
  });
}
