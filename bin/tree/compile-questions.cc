#include "base/program.h"
#include "hmm/questions.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes the questions for build-tree from sets of phones.\n"
      "Usage: compile-questions [options] <topology> <phone-sets> <questions-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    ContextOptions shape;
    shape.Register(options);
    options.AddFixed("num-iters-refine", "0");
    const auto args = options.Parse(3);
    shape.Check();

    const auto topology = ReadObject<Topology>(args[0]);
    WriteObject(args[2], Questions::Compile(topology, ReadIntSets(args[1]), shape.width), binary);
  });
}
