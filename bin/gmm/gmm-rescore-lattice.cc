#include "base/program.h"
#include "base/progress.h"
#include "decoder/lattice_frames.h"
#include "gmm/gmm_scorer.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Replaces the acoustic costs of lattices by those of a GMM model.\n"
      "Usage: gmm-rescore-lattice [options] <model> <lattice-rspecifier> <features-rspecifier> "
      "<lattice-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    float old_scale = 0;
    options.Add("old-acoustic-scale", &old_scale, "Keep the old costs too, with this weight");
    const auto args = options.Parse(4);

    const auto model = ReadObject<GmmModel>(args[0]);
    RandomAccessReader<Matrix> features_reader(args[2]);
    TableWriter<CompactLattice> writer(args[3]);
    GmmScorer scorer(model);
    Progress progress("lattices");
    int64_t failed = 0, frames = 0;
    for (Entry<CompactLattice>& entry : SequentialReader<CompactLattice>(args[1])) {
      const Matrix* features = features_reader.Find(entry.key);
      const bool done = features && InContext(entry.key, [&] {
                          scorer.SetFeatures(*features);
                          return RescoreFrames(model.transitions, scorer, old_scale, entry.value);
                        });
      if (!done) {
        Warn("Utterance {} has no features of its lattice's length", entry.key);
        ++failed;
        continue;
      }
      writer.Write(entry.key, entry.value);
      frames += features->rows();
      progress.Advance();
    }
    Log("Done {} lattices with errors on {}, #frames is {}", progress.done(), failed, frames);
    if (progress.done() == 0) Fail("no lattice was rescored");
    writer.Commit();
  });
}
