#include "base/program.h"
#include "decoder/align_words.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Rewrites lattices so that each arc holds the frames of exactly one word or one silence.\n"
      "Usage: lattice-align-words [options] <word_boundary.int> <model> <lattice-rspecifier> "
      "<lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    WordAlignerOptions settings;
    bool keep_incomplete = true;
    settings.Register(options);
    options.Add("output-error-lats", &keep_incomplete, "Write also the lattices that end inside a word");
    options.AddIgnored("test");
    const auto args = options.Parse(4);
    const TransitionModel model = ReadTransitionModel(args[1]);
    const WordAligner aligner(model, args[0], settings);

    TableWriter<CompactLattice> writer(args[3]);
    int64_t good = 0, bad = 0, written = 0;
    for (Entry<CompactLattice>& entry : SequentialReader<CompactLattice>(args[2])) {
      const auto [lattice, complete] =
          InContext("utterance " + entry.key, [&] { return aligner.Align(std::move(entry.value)); });
      const bool empty = lattice.start == kNoState;
      if (empty || !complete)
        Warn("The lattice of {} {}", entry.key,
             empty ? "has no path, or outgrew --max-expand" : "ends inside a word");
      ++(empty || !complete ? bad : good);
      if (empty || !(complete || keep_incomplete)) continue;
      writer.Write(entry.key, lattice);
      ++written;
    }
    if (written == 0) Fail("{} has no lattice that could be aligned", args[2]);
    writer.Commit();
    Log("Successfully aligned {} lattices; {} had errors.", good, bad);
  });
}
