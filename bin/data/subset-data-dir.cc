#include <algorithm>

#include "base/program.h"
#include "base/text.h"
#include "data/selection.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies some utterances of a data directory: by default, a number of them spread evenly over it.\n"
      "Usage: subset-data-dir [options] <data-dir> <count> <out-dir>\n"
      "   or: subset-data-dir (--utt-list=FILE|--spk-list=FILE) <data-dir> <out-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string rule = "spread", utterance_list, speaker_list;
    bool invert = false;
    options.Add("rule", &rule, "spread, first, last, shortest, per-spk or speakers");
    options.Add("utt-list", &utterance_list, "A file whose lines begin with the utterances to take");
    options.Add("spk-list", &speaker_list, "A file whose lines begin with the speakers to take");
    options.Add("invert", &invert, "Take all the other utterances instead");
    const auto args = options.Parse(2, 3);
    const bool counted = !args[2].empty();
    if (std::ranges::count(std::vector{counted, !utterance_list.empty(), !speaker_list.empty()}, true) != 1) {
      Fail("give one of a count, --utt-list and --spk-list");
    }
    const std::string& folder = args[counted ? 2 : 1];
    RefuseSameFolder(args[0], folder);

    const DataDir data = DataDir::Read(args[0]);
    IdSet chosen = counted ? ChooseUtterances(data, rule, Parse<int>(args[1]))
                           : ListedUtterances(data, utterance_list + speaker_list,
                                              speaker_list.empty() ? KeyKind::kUtterance : KeyKind::kSpeaker);
    if (invert) chosen = OtherUtterances(data, chosen);
    if (chosen.empty()) Fail("no utterance of {} was selected", args[0]);
    data.Subset(chosen).Write(folder);
    fmt::print("subset_data_dir.sh: {} has {} of the {} utterances in {}\n", folder, chosen.size(),
               data.size(), args[0]);
  });
}
