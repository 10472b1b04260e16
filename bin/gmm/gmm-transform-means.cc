#include "base/program.h"
#include "gmm/gmm_model.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Multiplies a model's means by a matrix; an extra column of the matrix is added as an offset.\n"
      "Usage: gmm-transform-means [options] <matrix> <model-in> <model-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    const auto args = options.Parse(3);

    const auto transform = ReadObject<Matrix>(args[0]);
    auto model = ReadObject<GmmModel>(args[1]);
    InContext(args[0], [&] { model.TransformMeans(transform); });
    WriteObject(args[2], model, binary);
  });
}
