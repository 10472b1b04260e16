#include "base/program.h"
#include "ivector/extractor_stats.h"
#include "ivector/utterances.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gathers the statistics for ivector-extractor-est, given the posteriors of Gaussians.\n"
      "Usage: ivector-extractor-acc-stats [options] <extractor> <feats-rspecifier> <post-rspecifier> "
      "<stats-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    int threads = 1;
    options.Add("num-threads", &threads, "0 takes the free cores; the statistics are the same");
    options.AddFixed("update-variances", "true");
    for (const char* name : {"cache-size", "compute-auxf", "num-samples-for-weights", "num-threads-total"}) {
      options.AddIgnored(name);
    }
    const auto args = options.Parse(4);
    if (threads < 0) Fail("--num-threads must not be negative");

    const auto extractor = ReadObject<IvectorExtractor>(args[0]);
    RandomAccessReader<Posterior> table(args[2]);
    ExtractorAccumulator accumulator(extractor, std::min(threads, FreeCores()));
    ForEachUtterance(args[1], [&](const std::string& key, const Matrix& features) {
      const Posterior* posteriors = table.Find(key);
      if (posteriors == nullptr || posteriors->size() != features.rows()) {
        Warn("Utterance {} has {} frames, and posteriors for {}", key, features.rows(),
             posteriors ? posteriors->size() : 0);
        return false;
      }
      accumulator.Add(features, *posteriors);
      return true;
    });
    WriteObject(args[3], std::move(accumulator).Finish(), binary);
  });
}
