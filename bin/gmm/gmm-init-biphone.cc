#include "base/program.h"
#include "base/text.h"
#include "gmm/estimate.h"
#include "hmm/biphone_tree.h"
#include "hmm/questions.h"
#include "table/codec.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a tree with pdfs of their own for every pair of phones, and a model of equal Gaussians for it.\n"
      "Usage: gmm-init-biphone [options] <topology> <dim> <model-out> <tree-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    std::string shared_phones, context_free, count_file;
    int least_count = 100;
    options.Add("binary", &binary, "Write in binary");
    options.Add("shared-phones", &shared_phones, "A file whose lines list phones that share their pdfs");
    options.Add("ci-phones", &context_free,
                "Phones whose pdfs do not depend on the phone before, such as 1:2:3");
    options.Add("phone-counts", &count_file,
                "Lines 'left-phone phone count'; the rare contexts of a phone then share pdfs");
    options.Add("min-biphone-count", &least_count, "A pair of phones is rare below this count");
    options.AddFixed("min-monophone-count", "0");
    const auto args = options.Parse(4);
    const int dim = Parse<int>(args[1]);
    if (dim < 1 || dim > 10000) Fail("the dimension must be between 1 and 10000, not {}", dim);

    GaussianStats stats;
    for (const float value : {0.0F, 2.0F}) stats.AddFrame(std::vector(dim, value));
    const auto topology = ReadObject<Topology>(args[0]);
    const auto tree = BiphoneTree(
        topology, shared_phones.empty() ? IntSets() : ReadIntSets(shared_phones), ParseIntList(context_free),
        count_file.empty() ? BiphoneCounts() : BiphoneCounts::FromFile(count_file, least_count));
    const std::vector by_pdf(tree.num_pdfs(), stats);
    WriteObject(args[2], InitialModel(tree, topology, by_pdf, GmmUpdateOptions().min_variance), binary);
    WriteObject(args[3], tree, binary);
  });
}
