#include "base/files.h"
#include "base/program.h"
#include "decoder/join_pieces.h"
#include "decoder/lattice_ops.h"
#include "table/mapping.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Joins the word pieces of lattices into words, and writes the table of those words.\n"
      "Usage: lattice-join-pieces [options] <words.txt> <lattice-rspecifier> <lattice-wspecifier> "
      "<new-words.txt>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    AcousticScaleOptions acoustic;
    acoustic.Register(options);
    const auto args = options.Parse(4);
    const SymbolTable pieces = SymbolTable::FromFile(args[0]);
    SymbolTable words;
    const LatticeScale scale = {.acoustic = acoustic.Value()};
    MapTable<CompactLattice>(args[1], args[2], [&](const std::string&, CompactLattice lattice) {
      Scale(lattice, scale);
      lattice = JoinPieces(std::move(lattice), pieces, words);
      Scale(lattice, scale.Inverse());
      return lattice;
    });
    WriteFile(args[3], words.Text());
  });
}
