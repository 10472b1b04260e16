#include "base/files.h"
#include "base/program.h"
#include "data/data_dir.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the spk2utt of an utt2spk, or the reverse. Reads standard input if no file is named.\n"
      "Usage: invert-speakers [options] [<file>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool from_speakers = false;
    options.Add("from-spk2utt", &from_speakers, "The input is a spk2utt");
    const std::string file = options.Parse(0, 1)[0];
    const KeyedLines lines =
        ReadKeyedLines(file.empty() ? "-" : file, from_speakers ? DataFile::kWords : DataFile::kOneWord);
    WriteFile("-",
              FormatKeyedLines(from_speakers ? UtterancesToSpeakers(lines) : SpeakersToUtterances(lines)));
  });
}
