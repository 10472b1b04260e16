#include "base/text.h"
#include "base/unicode.h"
#include "graph/field_mapping.h"
#include "lm/unknown_words.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Replaces symbols with their numbers.\n"
      "Usage: sym2int [-f 2-] [--map-oov <symbol-or-number>] <symbol-table> [<text>...]";
  return RunFieldProgram(argc, argv, usage, [](Options& options) {
    std::string fields, map_oov;
    double max_oov_rate = 0.5;
    options.Add("field", &fields, "The fields to replace, such as 2, 2- or 2-4; by default all. Also -f");
    options.Add("map-oov", &map_oov,
                "What stands for symbols outside the table; without it they are refused");
    options.Add("max-oov-rate", &max_oov_rate,
                "Refuse if a larger share of the symbols is outside the table");
    const auto args = options.Parse(1, Options::kUnlimited);

    const SymbolTable table = SymbolTable::FromFile(args[0]);
    std::optional<int> unknown = TryParse<int>(map_oov);
    if (!unknown && !map_oov.empty()) unknown = table.Number(map_oov);
    UnknownWordTally tally(table);
    const auto number_of = [&](const std::string& symbol) {
      const std::optional<int> number = tally.Find(symbol);
      if (!number && !unknown) Fail("'{}' is not in {}; add it, or give --map-oov", symbol, args[0]);
      return number ? *number : *unknown;
    };
    MapFields(std::span(args).subspan(1), fields, [&](const std::string& field) {
      // A field may be several words with no-break spaces between them.
      std::vector<int> numbers;
      for (const std::string& symbol : SplitWords(table.Find(field) ? field : PlainText(field)))
        numbers.push_back(number_of(symbol));
      return Join(numbers, " ");
    });
    tally.Check(max_oov_rate);
    if (tally.num_unknown() > 0) {
      Warn("Replaced {} instances of OOVs with {}, such as {}", tally.num_unknown(), map_oov,
           tally.Examples());
    }
  });
}
