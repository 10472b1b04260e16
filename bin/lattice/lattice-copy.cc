#include <set>

#include "base/lines.h"
#include "base/program.h"
#include "base/text.h"
#include "table/table.h"
#include "wfst/lattice.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies lattices, as from binary to text or between the two forms.\n"
      "Usage: lattice-copy [options] <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool compact = true, ignore_missing = false;
    std::string include, exclude;
    options.Add("write-compact", &compact, "If false, write an arc per frame");
    options.Add("include", &include, "Copy only the utterances that begin a line of this file");
    options.Add("exclude", &exclude, "Copy all but the utterances that begin a line of this file");
    options.Add("ignore-missing", &ignore_missing, "Succeed even if nothing is copied");
    const auto args = options.Parse(2);
    if (!include.empty() && !exclude.empty()) Fail("give --include or --exclude, not both");

    std::set<std::string> listed;
    if (const std::string list = include + exclude; !list.empty())
      ForEachLine(list, [&](const std::string& line) { listed.insert(SplitFirstWord(line).first); });
    const auto copy = [&]<class Graph>(SequentialReader<Graph> reader) {
      TableWriter<Graph> writer(args[1]);
      int64_t done = 0;
      for (const Entry<Graph>& entry : reader) {
        if (listed.contains(entry.key) == include.empty()) continue;
        writer.Write(entry.key, entry.value);
        ++done;
      }
      if (done == 0 && !ignore_missing) Fail("{} has no entries to copy", args[0]);
      writer.Commit();
      return done;
    };
    Log("Done copying {} lattices.",
        compact ? copy(SequentialReader<CompactLattice>(args[0])) : copy(SequentialReader<Lattice>(args[0])));
  });
}
