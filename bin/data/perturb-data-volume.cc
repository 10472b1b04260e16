#include "base/program.h"
#include "data/editing.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gives each recording of a data directory a random volume, in place. Features must be computed again.\n"
      "Usage: perturb-data-volume [options] <data-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    double least = 0.125, most = 2;
    int64_t seed = 0;
    options.Add("scale-low", &least, "The least factor");
    options.Add("scale-high", &most, "The greatest factor");
    options.Add("seed", &seed, "With a recording's id, this decides its factor");
    const std::string folder = options.Parse(1)[0];

    const DataDir perturbed = PerturbVolume(DataDir::Read(folder), least, most, seed);
    const std::string backup = UpdateFolderQuietly(folder, perturbed.AsFiles(), OldFiles::kKeep);
    fmt::print("{} has volumes from {} to {}{}\n", folder, least, most,
               backup.empty() ? "" : "; the old files are in " + backup);
  });
}
