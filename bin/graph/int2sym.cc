#include "base/text.h"
#include "graph/field_mapping.h"
#include "wfst/symbol_table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Replaces numbers with their symbols.\n"
      "Usage: int2sym [-f 2-] <symbol-table> [<text>...]";
  return RunFieldProgram(argc, argv, usage, [](Options& options) {
    std::string fields;
    options.Add("field", &fields, "The fields to replace, such as 2, 2- or 2-4; by default all. Also -f");
    const auto args = options.Parse(1, Options::kUnlimited);

    const SymbolTable table = SymbolTable::FromFile(args[0]);
    MapFields(std::span(args).subspan(1), fields,
              [&](const std::string& number) { return table.Symbol(Parse<int>(number)); });
  });
}
