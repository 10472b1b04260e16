#include "base/program.h"
#include "base/text.h"
#include "hmm/questions.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Finds sets of phones that sound alike, as questions for a tree.\n"
      "Usage: cluster-phones [options] <tree-stats> <phone-sets> <questions-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ContextOptions shape;
    std::string pdf_classes = "1";
    shape.Register(options);
    options.Add("pdf-class-list", &pdf_classes, "The pdf classes by which phones are compared, as in 0:1");
    options.AddFixed("mode", "questions");
    options.AddFixed("num-classes", "-1");
    const auto args = options.Parse(3);

    const auto stats = ReadObject<TreeStats>(args[0]);
    const IntSets questions = ClusterPhones(stats, ReadIntSets(args[1]), ParseIntList(pdf_classes), shape);
    WriteIntSets(args[2], questions);
    Log("Wrote {} questions to {}", questions.size(), args[2]);
  });
}
