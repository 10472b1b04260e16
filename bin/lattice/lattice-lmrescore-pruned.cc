#include "base/program.h"
#include "decoder/lattice_filter.h"
#include "decoder/rescore.h"
#include "lm/const_arpa.h"
#include "lm/fst_scorer.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Takes the costs of one language model out of lattices, and puts those of another in. It keeps every "
      "path.\n"
      "Usage: lattice-lmrescore-pruned [options] <old-G.fst> <new-G.fst|G.carpa> <lattice-rspecifier> "
      "<lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    float scale = 1;
    bool is_packed = false;
    options.Add("lm-scale", &scale, "The weight of the difference");
    options.Add("add-const-arpa", &is_packed, "The new model is from arpa-to-const-arpa");
    for (const char* name :
         {"acoustic-scale", "lattice-compose-beam", "max-arcs", "initial-num-arcs", "growth-ratio"})
      options.AddIgnored(name, "Nothing is pruned");
    const auto args = options.Parse(4);

    const WordAcceptor old_grammar(ReadFst(args[0]));
    std::optional<WordAcceptor> new_grammar;
    std::optional<ConstArpa> packed;
    if (is_packed) packed.emplace(args[1]);
    if (!is_packed) new_grammar.emplace(ReadFst(args[1]));
    FilterLattices<CompactLattice>(args[2], args[3], [&](CompactLattice lattice) {
      FstScorer old_model(old_grammar);
      std::unique_ptr<WordScorer> new_model;
      if (packed) new_model = std::make_unique<ConstArpaScorer>(*packed);
      if (new_grammar) new_model = std::make_unique<FstScorer>(*new_grammar);
      return Rescore(Rescore(std::move(lattice), old_model, -scale), *new_model, scale);
    });
  });
}
