// Prints the largest difference between a chain bundle's scores of whole files, and of the same in blocks.
#include <cmath>

#include "base/program.h"
#include "bundle/chain_scorer.h"
#include "feat/audio_stream.h"

int main(int argc, char** argv) {
  using namespace jebena;
  return RunProgram(argc, argv, "Usage: stream-probe <bundle> <file>...", [](Options& options) {
    const auto args = options.Parse(2, Options::kUnlimited);
    const auto device = OpenDevice({.use_gpu = "no", .num_threads = 1});
    ChainScorer scorer(ChainParts::Read(BundleFolder::Open(args[0])), *device);
    if (!scorer.CanStream()) Fail("the model goes by windows");
    float largest = 0;
    for (const std::string& file : std::span(args).subspan(1)) {
      std::vector<float> signal;
      for (AudioStream audio(file, scorer.rate()); audio.Append(signal);) continue;
      scorer.BeginRecording();
      const Matrix whole = scorer.Scores(signal);
      for (const size_t block : {37, 1600, 12345}) {
        scorer.BeginRecording();
        ChainScorer::Live live(scorer);
        RowQueue scores;
        for (size_t first = 0; first < signal.size(); first += block)
          scores.Append(
              live.Feed(std::span(signal).subspan(first, std::min(block, signal.size() - first)), false));
        scores.Append(live.Feed({}, true));
        if (scores.end() != whole.rows()) Fail("{}: {} frames against {}", file, scores.end(), whole.rows());
        for (size_t i = 0; i < whole.values().size(); ++i)
          largest = std::max(largest, std::abs(whole.data()[i] - scores.All().data()[i]));
      }
    }
    fmt::print("{:.7f}\n", largest);
  });
}
