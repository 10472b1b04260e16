#include "base/program.h"
#include "device/gpu_survey.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Tells scripts whether this build can use a GPU: the status is 0 if it has the CUDA module, and else "
      "1.\n"
      "Usage: cuda-compiled";
  static bool lacks_module = false;
  const int status = RunProgram(argc, argv, usage, [](Options& options) {
    options.Parse(0);
    lacks_module = !HasGpuModule();
  });
  return lacks_module ? 1 : status;
}
