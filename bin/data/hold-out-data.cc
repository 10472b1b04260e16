#include "base/program.h"
#include "data/hold_out.h"
#include "data/selection.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Divides a data directory into a part to train on and about a twentieth to choose weights on.\n"
      "Usage: hold-out-data [options] <data-dir> <rest-dir> <held-out-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(3);
    for (const std::string& folder : {args[1], args[2]}) RefuseSameFolder(args[0], folder);
    RefuseSameFolder(args[1], args[2]);
    const DataDir data = DataDir::Read(args[0]);
    if (data.size() == 1) {
      for (const std::string& folder : {args[1], args[2]}) data.Write(folder);
      return Warn("{} has one utterance, which cannot be held out; both parts get it", args[0]);
    }
    const HeldOut held = ChooseTuningSet(data);
    data.Subset(OtherUtterances(data, held.utterances)).Write(args[1]);
    data.Subset(held.utterances).Write(args[2]);
    fmt::print("Held out in {}, to choose weights on: {}\n", args[2], held.how);
  });
}
