#include "align/corpus_cutter.h"
#include "base/files.h"
#include "base/program.h"
#include "data/hold_out.h"
#include "data/imports.h"
#include "data/selection.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a data directory of CSV or TSV files, JSON Lines manifests, wav2letter's lists, data "
      "directories, or\n"
      "folders: Common Voice, LibriSpeech, and audio or video with .txt, .lab, .srt, .vtt, .TextGrid or .eaf "
      "files.\n"
      "Usage: import-data-dir [options] <source>[,<source>...] <data-dir> [<test-dir>]\n"
      "<test-dir> gets the corpus's own test set or, if it has none, about a tenth of its speakers.";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ImportOptions import_options;
    bool skip_bad = false;
    CorpusCutter cutter;
    import_options.Register(options);
    cutter.Register(options);
    options.Add("keep-test-apart", &import_options.keeps_test_apart,
                "Leave a corpus's own test set out of <data-dir>");
    options.Add("skip-bad", &skip_bad,
                "List the rows that cannot be read in skipped_rows.txt, instead of failing");
    const auto args = options.Parse(2, 3);
    for (const std::string& folder : {args[1], args[2]}) RefuseSameFolder(args[0], folder);

    cutter.Serve(import_options);
    auto [train, test] = ImportCorpus(args[0], import_options);
    fmt::print("{}", cutter.Summary());
    for (const std::string& note : train.notes) fmt::print("{}\n", note);
    if (!args[2].empty())
      train.problems.insert(train.problems.end(), test.problems.begin(), test.problems.end());
    if (!skip_bad || train.size() == 0) train.Check();
    std::string skipped;
    for (const std::string& problem : train.problems) skipped += problem + "\n";
    if (!skipped.empty())
      Warn("{} problems are skipped; {}/skipped_rows.txt lists them", train.problems.size(), args[1]);

    if (!args[2].empty() && test.size() == 0) {
      const HeldOut held = ChooseTestSet(train.data);
      fmt::print("Held out for testing: {}\n", held.how);
      test = train.Subset(held.utterances);
      train = train.Subset(OtherUtterances(train.data, held.utterances));
    }
    const auto write = [](const ImportedData& set, const std::string& folder) {
      set.Write(folder);
      fmt::print("{} has {} utterances\n", folder, set.size());
    };
    write(train, args[1]);
    if (cutter.has_cut()) WriteFile(args[1] + "/left_out.tsv", cutter.LeftOutTable());
    if (skip_bad) WriteFile(args[1] + "/skipped_rows.txt", skipped);
    if (!args[2].empty()) write(test, args[2]);
  });
}
