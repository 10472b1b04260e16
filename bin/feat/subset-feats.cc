#include <set>

#include "base/lines.h"
#include "base/program.h"
#include "base/text.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies the first few matrices of a table, or those that a list names or does not name.\n"
      "Usage: subset-feats [options] <feats-rspecifier> <feats-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    int wanted = 10;
    std::string include, exclude;
    options.Add("n", &wanted, "How many to copy, if there is no list");
    options.Add("include", &include, "A file whose lines begin with the keys to copy");
    options.Add("exclude", &exclude, "A file whose lines begin with the keys to leave out");
    const auto args = options.Parse(2);
    const std::string list = include + exclude;
    if ((!include.empty() && !exclude.empty()) || (!list.empty() && options.WasGiven("n"))) {
      Fail("give only one of --n, --include and --exclude");
    }
    if (wanted < 1) Fail("--n must be at least 1");

    std::set<std::string> listed;
    if (!list.empty())
      ForEachLine(list, [&](const std::string& line) { listed.insert(SplitFirstWord(line).first); });
    TableWriter<Matrix> writer(args[1]);
    int count = 0;
    for (const auto& [key, features] : SequentialReader<Matrix>(args[0])) {
      if (listed.contains(key) == include.empty()) continue;
      writer.Write(key, features);
      if (++count == wanted && list.empty()) break;
    }
    if (count == 0) Fail("nothing in {} was selected", args[0]);
    writer.Commit();
    Log("Copied {} feature matrices.", count);
  });
}
