#include <future>

#include "base/program.h"
#include "ivector/extractor_stats.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Adds up the statistics of an i-vector extractor.\n"
      "Usage: ivector-extractor-sum-accs [options] <stats-in>... <stats-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    bool parallel = false;
    options.Add("parallel", &parallel, "Read all inputs at once, so that their commands run together");
    const auto args = options.Parse(2, Options::kUnlimited);

    std::vector<std::future<ExtractorStats>> inputs;
    inputs.reserve(args.size());
    for (size_t i = 0; i + 1 < args.size(); ++i) {
      inputs.push_back(std::async(parallel ? std::launch::async : std::launch::deferred,
                                  ReadObject<ExtractorStats>, args[i]));
    }
    ExtractorStats sum = inputs[0].get();
    for (size_t i = 1; i < inputs.size(); ++i) {
      const ExtractorStats stats = inputs[i].get();
      InContext(args[i], [&] { sum.Add(stats); });
    }
    WriteObject(args.back(), sum, binary);
  });
}
