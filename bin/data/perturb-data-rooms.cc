#include "base/program.h"
#include "data/augmenting.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Gives some recordings of a data directory simulated echoes and noise, in place. Features must be "
      "computed\n"
      "again, and alignments still fit.\n"
      "Usage: perturb-data-rooms [options] <data-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    RoomOptions rooms;
    rooms.Register(options);
    const std::string folder = options.Parse(1)[0];
    const DataDir perturbed = PerturbRooms(DataDir::Read(folder), rooms);
    const std::string backup = UpdateFolderQuietly(folder, perturbed.AsFiles(), OldFiles::kKeep);
    fmt::print("{} has echoes in {:.0f}% of its recordings, and noise in {:.0f}%{}\n", folder,
               100 * rooms.room_share, 100 * rooms.noise_share,
               backup.empty() ? "" : "; the old files are in " + backup);
  });
}
