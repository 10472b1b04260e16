#include "base/files.h"
#include "base/program.h"
#include "letters/data_check.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Lists unknown characters, unreadable audio and transcripts too long for their audio, warns of too "
      "little\n"
      "data, and fills the feature cache. Each set is one or more data directories, separated by commas.\n"
      "Usage: letter-check-data [options] <model> <training-set> [<other-set>...]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    UtteranceOptions utterance_options;
    utterance_options.Register(options);
    std::string skipped_list;
    options.Add("skipped-list", &skipped_list,
                "Write the id of each utterance that is left out, a tab and the cause");
    const auto args = options.Parse(2, Options::kUnlimited);
    const std::string causes =
        CheckLetterData(ReadLetterModel(args[0]), {args.begin() + 1, args.end()}, utterance_options);
    if (!skipped_list.empty()) WriteFile(skipped_list, causes);
  });
}
