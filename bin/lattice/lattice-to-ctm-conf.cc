#include "base/files.h"
#include "base/program.h"
#include "decoder/bayes_risk.h"
#include "decoder/lattice_filter.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a line 'utterance 1 start duration word confidence' for each word of the transcript with the "
      "fewest\n"
      "expected errors. The times are right only after lattice-align-words.\n"
      "Usage: lattice-to-ctm-conf [options] <lattice-rspecifier> [<first-guess-rspecifier>] <ctm>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    AcousticScaleOptions acoustic;
    LatticeScale scale;
    BayesRiskOptions settings;
    CtmFormat format = {.confidence_digits = 2};
    acoustic.Register(options);
    options.Add("lm-scale", &scale.graph, "The weight of graph costs");
    options.Add("decode-mbr", &settings.improve,
                "If false, keep the words of the first guess or the best path");
    options.Add("print-silence", &settings.with_silence, "Write also the gaps between words, as word 0");
    options.Add("frame-shift", &format.frame_shift, "Seconds per frame of the lattices");
    options.Add("confidence-digits", &format.confidence_digits, "Decimals of the confidences");
    const auto args = options.Parse(2, 4);
    if (!args[3].empty())
      Fail("a table of times is not supported; give the lattices, a first guess and the output");
    scale.acoustic = acoustic.Value();
    format.Check();

    std::optional<RandomAccessReader<std::vector<int>>> guesses;
    if (!args[2].empty()) guesses.emplace(args[1]);
    Output output(args[guesses ? 2 : 1]);
    ForEachLattice(args[0], [&](const std::string& key, CompactLattice lattice) {
      Scale(lattice, scale);
      const BayesRiskResult result =
          MinimizeBayesRisk(std::move(lattice), settings, guesses ? &guesses->At(key) : nullptr);
      LogVerbose(1, "For utterance {}, Bayes Risk {:.6g}", key, result.expected_errors);
      output.Write(format.Lines(key, result.words));
    });
    output.Commit();
  });
}
