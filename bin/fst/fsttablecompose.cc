#include "base/program.h"
#include "table/specifier.h"
#include "table/table.h"
#include "wfst/algorithms.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Composes two FSTs, which need not be sorted. If either is a table, so is the result.\n"
      "Usage: fsttablecompose [options] <left.fst|rspecifier> <right.fst|rspecifier> [<out.fst|wspecifier>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    options.AddFixed("compose-filter", "sequence");
    options.AddFixed("connect", "true");
    options.AddIgnored("match-side");
    const auto args = options.Parse(2, 3);
    const bool left_is_table = IsSpecifier(args[0]), right_is_table = IsSpecifier(args[1]);
    if (IsSpecifier(args[2]) != (left_is_table || right_is_table)) {
      Fail("the output must be a table if an input is one, and a file otherwise");
    }
    if (!IsSpecifier(args[2])) {
      const Fst left = ReadFst(args[0]);
      return FilterFst(args[1], args[2], [&](Fst& fst) { fst = Compose(left, fst); });
    }

    const std::string& other_name = args[left_is_table ? 1 : 0];
    std::optional<RandomAccessReader<Fst>> others;
    if (IsSpecifier(other_name)) others.emplace(other_name);
    const Fst only_other = others ? Fst() : ReadFst(other_name);
    TableWriter<Fst> writer(args[2]);
    int done = 0, missing = 0;
    for (const auto& [key, fst] : SequentialReader<Fst>(args[left_is_table ? 0 : 1])) {
      if (const Fst* other = others ? others->Find(key) : &only_other) {
        writer.Write(key, left_is_table ? Compose(fst, *other) : Compose(*other, fst));
        ++done;
      } else {
        Warn("{} has no FST for {}", other_name, key);
        ++missing;
      }
    }
    Log("Composed {} FSTs; {} had no partner", done, missing);
    if (done == 0) Fail("nothing was composed");
    writer.Commit();
  });
}
