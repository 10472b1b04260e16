#include "base/program.h"
#include "chain/align_phones.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Rewrites lattices so that each arc holds the frames of exactly one phone.\n"
      "Usage: lattice-align-phones [options] <model> <lattice-rspecifier> <lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool reorder = true, label_with_phones = false, keep_incomplete = true;
    options.Add("reorder", &reorder, "The lattices come from a graph with reordered self-loops");
    options.Add("replace-output-symbols", &label_with_phones, "Label arcs with phones instead of words");
    options.Add("output-error-lats", &keep_incomplete, "Write also the lattices that end inside a phone");
    options.AddIgnored("remove-epsilon", "Accepted for Kaldi's scripts; each phone keeps its own arc");
    const auto args = options.Parse(3);
    const TransitionModel model = ReadTransitionModel(args[0]);

    TableWriter<CompactLattice> writer(args[2]);
    int64_t good = 0, bad = 0, written = 0;
    for (Entry<CompactLattice>& entry : SequentialReader<CompactLattice>(args[1])) {
      const auto [lattice, complete] = InContext(
          entry.key, [&] { return AlignPhones(std::move(entry.value), model, reorder, label_with_phones); });
      const bool empty = lattice.start == kNoState;
      if (empty || !complete)
        Warn("The lattice of {} {}", entry.key, empty ? "is empty" : "ends inside a phone");
      ++(empty || !complete ? bad : good);
      if (empty || !(complete || keep_incomplete)) continue;
      writer.Write(entry.key, lattice);
      ++written;
    }
    if (written == 0) Fail("{} has no lattice that could be aligned", args[1]);
    writer.Commit();
    Log("Successfully aligned {} lattices; {} had errors.", good, bad);
  });
}
