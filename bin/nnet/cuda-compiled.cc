#include "base/program.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Tells scripts whether this build can use a GPU. It has no GPU back end, so the status is 1.\n"
      "Usage: cuda-compiled";
  static bool asked = false;
  const int status = RunProgram(argc, argv, usage, [](Options& options) {
    options.Parse(0);
    asked = true;
  });
  return asked ? 1 : status;
}
