#include "base/program.h"
#include "image/line_corpus.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a data directory with an images.scp from lines of handwriting or print. The source is a file "
      "of\n"
      "paths and transcripts with a tab between, a folder of images with .gt.txt files, IAM's folder, or one "
      "of\n"
      "scans with PAGE or ALTO XML.\n"
      "Usage: import-images [options] <source> <data-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LineCorpusOptions corpus;
    corpus.Register(options);
    const auto args = options.Parse(2);
    const ImportedData imported = ImportLines(args[0], corpus, args[1] + "/lines");
    imported.Write(args[1]);
    Log("{} has {} lines", args[1], imported.data.size());
  });
}
