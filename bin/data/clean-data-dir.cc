#include "align/clean_data.h"
#include "base/program.h"
#include "base/progress.h"
#include "base/text.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Keeps the parts of utterances in which the words of a CTM file are those written, and lists the rest "
      "in left_out.tsv.\n"
      "Usage: clean-data-dir [options] <data-dir> <ctm> <cleaned-data-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string unknown = "<UNK>";
    options.Add("oov", &unknown, "What is heard for a word that the lexicon lacks");
    const auto args = options.Parse(3);
    RefuseSameFolder(args[0], args[2]);
    const CleanedData cleaned = CleanData(DataDir::Read(args[0]), args[1], unknown);
    FolderFiles files = cleaned.data.AsFiles();
    files["left_out.tsv"] = cleaned.left_out;
    UpdateFolder(args[2], files);
    fmt::print("{} has {} of {}, in {} utterances\n", args[2], FormatDuration(cleaned.seconds_kept),
               FormatDuration(cleaned.seconds_before), cleaned.data.size());
  });
}
