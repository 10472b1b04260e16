#include "base/program.h"
#include "data/imports.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a data directory of DeepSpeech's CSV files, Common Voice's TSV files, or wav2letter's lists "
      "and\n"
      "numbered folders.\n"
      "Usage: import-data-dir [options] <source>[,<source>...] <data-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string format;
    options.Add("format", &format,
                "deepspeech, common-voice or wav2letter; by default .csv, .tsv and all else");
    const auto args = options.Parse(2);
    const ImportedData imported = ImportData(args[0], format);
    imported.Write(args[1]);
    fmt::print("{} has {} utterances\n", args[1], imported.data.size());
  });
}
