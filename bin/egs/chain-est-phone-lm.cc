#include "base/program.h"
#include "chain/phone_lm.h"
#include "table/table.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Estimates the phone language model of the denominator, from what ali-to-phones writes.\n"
      "Usage: chain-est-phone-lm [options] <phone-seqs-rspecifier> <phone-lm-fst-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    PhoneLmOptions lm_options;
    lm_options.Register(options);
    options.AddIgnored("binary");
    const auto args = options.Parse(2);

    PhoneLmEstimator estimator(lm_options);
    for (const Entry<std::vector<int>>& entry : SequentialReader<std::vector<int>>(args[0])) {
      InContext(entry.key, [&] { estimator.AddSentence(entry.value); });
    }
    const double unpruned = estimator.Perplexity();
    const Fst lm = InContext(args[0], [&] { return estimator.Estimate(); });
    WriteFst(args[1], lm);
    Log("The phone LM has {} states, and perplexity {:.4f} on its training data ({:.4f} before pruning).",
        lm.num_states(), estimator.Perplexity(), unpruned);
  });
}
