#include "base/files.h"
#include "base/program.h"
#include "lm/grammar.h"
#include "wfst/algorithms.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Turns a language model in ARPA format, gzipped or not, into an FST.\n"
      "Usage: arpa2fst [options] <arpa> [<fst>]\n"
      " e.g.: arpa2fst --disambig-symbol=#0 --read-symbol-table=lang/words.txt lm.arpa.gz lang/G.fst";
  return RunProgram(argc, argv, usage, [](Options& options) {
    GrammarOptions grammar_options;
    std::string read_symbols, write_symbols;
    bool sort = true, keep_symbols = false;
    grammar_options.Register(options);
    options.Add("read-symbol-table", &read_symbols,
                "The words' numbers; n-grams with other words are left out");
    options.Add("write-symbol-table", &write_symbols, "Write the words' numbers here");
    options.Add("ilabel-sort", &sort, "Sort the arcs by input label");
    options.Add("keep-symbols", &keep_symbols, "Store the words in the FST, as is done if no table is named");
    options.AddIgnored("max-arpa-warnings");
    const auto args = options.Parse(1, 2);
    keep_symbols |= read_symbols.empty() && write_symbols.empty();

    const NgramModel model = NgramModel::FromArpa(args[0]);
    const SymbolTable symbols =
        read_symbols.empty() ? GrammarSymbols(model, grammar_options) : SymbolTable::FromFile(read_symbols);
    Fst grammar = InContext(args[0], [&] { return MakeGrammar(model, symbols, grammar_options); });
    if (sort) SortArcs(grammar, Side::kInput);
    if (!write_symbols.empty()) WriteFile(write_symbols, symbols.Text());
    const std::string out = args[1].empty() ? "-" : args[1];
    keep_symbols ? WriteFstWithSymbols(out, grammar, symbols) : WriteFst(out, grammar);
  });
}
