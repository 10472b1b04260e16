#include "base/program.h"
#include "base/text.h"
#include "model/edit.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Averages the parameters and statistics of networks of one structure.\n"
      "Usage: nnet3-average [options] <nnet-in>... <raw-nnet-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write the binary form");
    std::string weight_list;
    options.Add("weights", &weight_list, "One for each network, separated by colons; equal by default");
    options.AddIgnored("num-threads");
    auto files = options.Parse(2, Options::kUnlimited);
    const std::string output = files.back();
    files.pop_back();

    std::vector<float> weights;
    for (const std::string& weight : Split(weight_list, ":")) {
      weights.push_back(InContext("--weights", [&] { return Parse<float>(weight); }));
    }
    WriteObject(output, AverageNetworks(files, weights), binary);
    Log("Averaged parameters of {} neural nets, and wrote to {}", files.size(), output);
  });
}
