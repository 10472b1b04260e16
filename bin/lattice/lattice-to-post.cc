#include <cmath>

#include "base/program.h"
#include "decoder/lattice_frames.h"
#include "decoder/lattice_ops.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gives the posteriors of the transition ids at each frame of a lattice.\n"
      "Usage: lattice-to-post [options] <lattice-rspecifier> <post-wspecifier> "
      "[<log-likelihoods-wspecifier>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LatticeScale scale;
    scale.Register(options);
    const auto args = options.Parse(2, 3);

    TableWriter<Posterior> writer(args[1]);
    TableWriter<float> likelihood_writer(args[2]);
    int64_t done = 0, frames = 0;
    double total = 0;
    for (Entry<CompactLattice>& entry : SequentialReader<CompactLattice>(args[0])) {
      Scale(entry.value, scale);
      const LatticePosterior result =
          InContext(entry.key, [&] { return FramePosteriors(std::move(entry.value)); });
      if (!std::isfinite(result.log_likelihood)) {
        Warn("The lattice of {} has no path", entry.key);
        continue;
      }
      writer.Write(entry.key, result.transitions);
      likelihood_writer.Write(entry.key, static_cast<float>(result.log_likelihood));
      total += result.log_likelihood;
      frames += std::ssize(result.transitions);
      ++done;
    }
    if (done == 0) Fail("{} has no lattice with a path", args[0]);
    Log("Overall average log-like/frame is {:.6g} over {} frames.", total / frames, frames);
    Log("Done {} lattices.", done);
    writer.Commit();
    likelihood_writer.Commit();
  });
}
