#include "base/program.h"
#include "work/ledger.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Keeps the list of the files that a recipe has written, in the current folder.\n"
      "Usage: work-ledger <ledger> <work-folder> <action> [<path>...]\n"
      "record, record-results and record-top add files. digest prints a hash of the recorded results. "
      "foreign prints\n"
      "the files that are not as recorded; remove removes the others, and prints what is left. Names end in "
      "NUL.";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(3, Options::kUnlimited);
    const std::string& action = args[2];
    const Ledger::Paths paths(args.begin() + 3, args.end());
    Ledger ledger(args[0], args[1]);
    const auto print = [](const Ledger::Paths& list) {
      for (const std::string& path : list) fmt::print("{}{}", path, '\0');
    };
    if (action == "digest") return fmt::print("{}\n", ledger.Digest(paths));
    if (action == "foreign") return print(ledger.Foreign(paths));
    using enum Ledger::Depth;
    const std::map<std::string, Ledger::Depth> depths = {
        {"record", kAll}, {"record-results", kResults}, {"record-top", kTop}};
    if (action != "remove" && !depths.contains(action)) Fail("there is no action '{}'", action);
    action == "remove" ? print(ledger.RemoveOwn(paths)) : ledger.Record(paths, depths.at(action));
    ledger.Save();
  });
}
