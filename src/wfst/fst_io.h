// OpenFst's files, and FSTs in Kaldi's archives. Readers check every state number, label and cost.
#pragma once

#include <string>

#include "table/codec.h"
#include "wfst/fst.h"

namespace jebena {

// Reads the vector, const, compact acceptor and output look-ahead layouts, and text; writes the vector
// layout, or text.
JEBENA_DECLARE_CODEC(Fst, kSelfDescribed);

enum class FstLayout { kVector, kConst, kCompactAcceptor };

// For an FST inside another object, such as a chain supervision. Unlike Codec<Fst>, these follow the mode of
// the reader or writer. Text is a line end, a line per arc and final state, and an empty line.
Fst ReadEmbeddedFst(Reader& in);
void WriteEmbeddedFst(Writer& out, const Fst& fst, FstLayout layout);

// A binary file of its own, under any extended name.
Fst ReadFst(const std::string& name);
void WriteFst(const std::string& name, const Fst& fst, FstLayout layout = FstLayout::kVector);
class SymbolTable;
void WriteFstWithSymbols(const std::string& name, const Fst& fst, const SymbolTable& symbols);

// Hands over the states of a file in turn, without holding them, and returns the start. The targets of the
// arcs have been checked only when it returns.
using StateSink = FunctionRef<void(Fst::State&&)>;
int ScanFst(const std::string& name, StateSink take);

// From the header of a binary file.
struct FstFacts {
  std::string layout;
  std::string output_symbols;  // As the lines of a words.txt; empty if it has none.
};
FstFacts ReadFstFacts(const std::string& name);

// Reads, changes and writes an FST. As in OpenFst's programs, empty names are standard input and output.
void FilterFst(const std::string& from, const std::string& to, FunctionRef<void(Fst&)> change);

}  // namespace jebena
