#include "base/program.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies vectors, and can resize and scale them.\n"
      "Usage: copy-vector [options] <rspecifier> <wspecifier>\n"
      "   or: copy-vector [options] <file-in> <file-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    int dim = -1;
    float scale = 1;
    options.Add("binary", &binary, "Write a single file in binary");
    options.Add("change-dim", &dim, "Cut each vector, or pad it with zeros, to this size; -1 keeps it");
    options.Add("scale", &scale, "Multiply every value by this");
    const auto args = options.Parse(2);

    const auto change = [&](std::vector<float> vector) {
      if (dim >= 0) vector.resize(dim);
      for (float& value : vector) value *= scale;
      return vector;
    };
    Log("Copied {} vectors.", MapTableOrFile<std::vector<float>>(args[0], args[1], binary, change));
  });
}
