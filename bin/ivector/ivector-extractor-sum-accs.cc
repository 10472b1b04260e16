#include <optional>

#include "base/files.h"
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
    options.Add("parallel", &parallel, "Open all inputs first, so that their commands run at once");
    const auto args = options.Parse(2, Options::kUnlimited);

    std::vector<std::unique_ptr<Input>> inputs(args.size() - 1);
    for (size_t i = 0; i < inputs.size() && parallel; ++i) inputs[i] = std::make_unique<Input>(args[i]);
    std::optional<ExtractorStats> sum;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto input = parallel ? std::move(inputs[i]) : std::make_unique<Input>(args[i]);
      ExtractorStats stats;
      try {
        Reader in = BeginReading(&input->buffer(), Framing::kMarked);
        stats = ExtractorStats::Read(in);
      } catch (const Error& error) {
        input->BlameProducer();
        Fail("{}: {}", input->name(), error.what());
      }
      input->Close();
      if (sum) {
        InContext(args[i], [&] { sum->Add(stats); });
      } else {
        sum = std::move(stats);
      }
    }
    WriteObject(args.back(), *sum, binary);
  });
}
