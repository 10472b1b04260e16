#include "base/files.h"
#include "base/program.h"
#include "hmm/alignment.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Turns alignments into sequences of phones.\n"
      "Usage: ali-to-phones [options] <model> <alignments-rspecifier> <phones-wspecifier|ctm-file>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool per_frame = false, write_lengths = false, ctm_output = false;
    double frame_shift = 0.01;
    options.Add("per-frame", &per_frame, "Repeat each phone for each of its frames");
    options.Add("write-lengths", &write_lengths, "Write pairs of a phone and its number of frames");
    options.Add("ctm-output", &ctm_output, "Write a CTM file, with times in seconds");
    options.Add("frame-shift", &frame_shift, "Seconds per frame, for --ctm-output");
    const auto args = options.Parse(3);
    if (per_frame + write_lengths + ctm_output > 1) {
      Fail("give at most one of --per-frame, --write-lengths and --ctm-output");
    }

    const TransitionModel model = ReadTransitionModel(args[0]);
    TableWriter<std::vector<int>> phones_writer(ctm_output || write_lengths ? "" : args[2]);
    TableWriter<IntPairs> lengths_writer(write_lengths ? args[2] : "");
    std::optional<Output> ctm;
    if (ctm_output) ctm.emplace(args[2]);
    const int digits = frame_shift > 0.01 ? 2 : 3;
    int count = 0;
    for (const Entry<std::vector<int>>& entry : SequentialReader<std::vector<int>>(args[1])) {
      const PhoneSegments split = InContext(entry.key, [&] { return SplitIntoPhones(model, entry.value); });
      std::vector<int> phones;
      IntPairs lengths;
      for (const auto& [phone, begin, length] : split.segments) {
        phones.insert(phones.end(), per_frame ? length : 1, phone);
        lengths.emplace_back(phone, length);
        if (!ctm) continue;
        ctm->Write(fmt::format("{0} 1 {1:.{4}f} {2:.{4}f} {3}\n", entry.key, begin * frame_shift,
                               length * frame_shift, phone, digits));
      }
      phones_writer.Write(entry.key, phones);
      lengths_writer.Write(entry.key, lengths);
      ++count;
    }
    if (count == 0) Fail("{} has no entries", args[1]);
    phones_writer.Commit();
    lengths_writer.Commit();
    if (ctm) ctm->Commit();
    Log("Done {} utterances.", count);
  });
}
