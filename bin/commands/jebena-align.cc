#include "align/align_command.h"
#include "base/program.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the times of a text's words in a recording of any length, with a chain or CTC bundle. The text "
      "is as\n"
      "people write it, or subtitles, a TextGrid or ELAN's file. For a corpus, as the recipes take one, it "
      "writes a\n"
      "file for each recording.\n"
      "Usage: jebena align [options] <bundle> <audio> <text>\n"
      "   or: jebena align [options] <bundle> <corpus> <folder>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    AlignCommand command;
    command.Register(options);
    const auto args = options.Parse(3);
    AlignCommand::IsCorpus(args[1]) ? command.AlignCorpus(args[0], args[1], args[2])
                                    : command.AlignFile(args[0], args[1], args[2]);
  });
}
