#include <deque>

#include "base/program.h"
#include "base/random.h"
#include "chain/sampling.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Copies chain examples, dealing them out if there are several outputs, and can shift their times.\n"
      "Usage: nnet3-chain-copy-egs [options] <egs-rspecifier> <egs-wspecifier>...";
  return RunProgram(argc, argv, usage, [](Options& options) {
    int frame_shift = 0, left_context = -1, right_context = -1, seed = 0;
    float keep_proportion = 1;
    bool at_random = false;
    std::string weights_table, names_table;
    options.Add("frame-shift", &frame_shift, "Add this to the input times, except those of i-vectors");
    options.Add("left-context", &left_context, "Cut the left context down to this, unless it is -1");
    options.Add("right-context", &right_context, "Cut the right context down to this, unless it is -1");
    options.Add("keep-proportion", &keep_proportion, "Write each example this many times on average");
    options.Add("random", &at_random, "Choose the output by a hash of the key, instead of in turn");
    options.Add("srand", &seed, "Seed of --random and --keep-proportion");
    options.Add("weights", &weights_table, "Rspecifier of a factor for each example's supervision weight");
    options.Add("outputs", &names_table, "Rspecifier of a new name for each example's 'output'");
    const auto args = options.Parse(2, Options::kUnlimited);
    if (!(keep_proportion >= 0 && keep_proportion < 1e6)) Fail("--keep-proportion is out of range");

    std::optional<RandomAccessReader<float>> weights;
    std::optional<RandomAccessReader<std::string>> names;
    if (!weights_table.empty()) weights.emplace(weights_table);
    if (!names_table.empty()) names.emplace(names_table);
    std::deque<ExampleWriter> writers(args.begin() + 1, args.end());

    int64_t read = 0, written = 0;
    for (Entry<ChainExample>& entry : ExampleReader(args[0])) {
      ++read;
      InContext(entry.key, [&] {
        ShiftTimes(frame_shift, entry.value);
        LimitContext(left_context, right_context, entry.value);
      });
      for (ChainOutput& output : entry.value.outputs) {
        if (weights) output.supervision.weight *= weights->At(entry.key);
        if (names && output.name == "output") output.name = names->At(entry.key);
      }
      Random random = Random(seed, "copy egs").For(entry.key);
      for (int copies = static_cast<int>(keep_proportion + random.Uniform()); copies > 0; --copies) {
        const size_t which = at_random ? random.Below(writers.size()) : written % writers.size();
        writers[which].Write(entry.key, entry.value);
        ++written;
      }
    }
    if (read == 0) Fail("{} has no examples", args[0]);
    for (ExampleWriter& writer : writers) writer.Commit();
    Log("Read {} examples, wrote {}.", read, written);
  });
}
