#include "base/files.h"
#include "base/program.h"
#include "check/check.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Lists every problem of a corpus, measures it, and says what so much data can support.\n"
      "Usage: check-data [options] <data> [<test-data>...]\n"
      "Each is a data directory or anything else that import-data-dir or import-images reads: a CSV or TSV\n"
      "file, a manifest, or a folder. The status is 1 if there is an error, and 0 if there are only "
      "warnings.";
  return RunProgram(argc, argv, usage, [](Options& options) {
    CheckOptions check_options;
    check_options.Register(options);
    const CheckResult result = CheckData(options.Parse(1, Options::kUnlimited), check_options);
    WriteFile("-", result.report);
    if (result.errors > 0) {
      Fail("the data has {} error{}, listed above. Bad rows and audio can be left out with --skip-bad=true",
           result.errors, result.errors > 1 ? "s" : "");
    }
  });
}
