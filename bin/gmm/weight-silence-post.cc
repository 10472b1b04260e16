#include "base/program.h"
#include "base/text.h"
#include "gmm/posteriors.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Scales the posteriors of some phones, given as 1:2:3.\n"
      "Usage: weight-silence-post [options] <weight> <phones> <model> <post-rspecifier> <post-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool distribute = false;
    options.Add("distribute", &distribute, "Scale all entries of a frame alike, by their mean weight");
    const auto args = options.Parse(5);

    const auto weight = Parse<float>(args[0]);
    const std::vector<int> phones = ParseIntList(args[1]);
    const TransitionModel model = ReadTransitionModel(args[2]);
    const int64_t count = MapTable<Posterior>(args[3], args[4], [&](const std::string&, Posterior posterior) {
      WeightPhones(model, phones, weight, distribute, posterior);
      return posterior;
    });
    Log("Done {} posteriors.", count);
  });
}
