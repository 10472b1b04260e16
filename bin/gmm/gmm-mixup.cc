#include "base/program.h"
#include "gmm/mix_up.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Splits Gaussians, most of all in the pdfs that have many frames.\n"
      "Usage: gmm-mixup [options] <model-in> <occupancies> <model-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    MixUpOptions growth;
    growth.Register(options);
    const auto args = options.Parse(3);

    auto model = ReadObject<GmmModel>(args[0]);
    const auto occupancies = ReadObject<std::vector<float>>(args[1]);
    InContext(args[1], [&] { MixUp(occupancies, growth, model); });
    WriteObject(args[2], model, binary);
  });
}
