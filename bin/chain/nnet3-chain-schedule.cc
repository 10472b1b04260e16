#include "base/files.h"
#include "base/program.h"
#include "train/chain/schedule.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the iterations of a training, one on a line: its number, learning rate, shrink factor,\n"
      "max-param-change, l2 factor, minibatch size, whether its model is combined at the end, and\n"
      "archive:frame-shift for each job.\n"
      "Usage: nnet3-chain-schedule [options] <text-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ScheduleOptions schedule;
    schedule.Register(options);
    std::string extras_name;
    options.Add("write-extras", &extras_name,
                "Write each iteration's backstitch scale and edits to this file");
    const auto args = options.Parse(1);

    std::string text, extras;
    for (const Iteration& iteration : MakeSchedule(schedule)) {
      text += iteration.ToString() + "\n";
      extras += fmt::format("{:.6g} {}\n", iteration.backstitch_scale, iteration.edits);
    }
    if (!extras_name.empty()) WriteFile(extras_name, extras);
    WriteFile(args[0], text);
  });
}
