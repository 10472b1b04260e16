#include "base/program.h"
#include "chain/make_supervision.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes each utterance's numerator, from the output of ali-to-phones --write-lengths=true or of\n"
      "lattice-align-phones --replace-output-symbols=true.\n"
      "Usage: chain-get-supervision [options] <tree> <transition-model> <phones-rspecifier> "
      "<supervision-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    SupervisionOptions settings;
    bool lattice_input = false;
    settings.Register(options);
    options.Add("lattice-input", &lattice_input, "Read phone lattices, not phones with lengths");
    const auto args = options.Parse(4);
    settings.Check();
    const auto tree = ReadObject<ContextDependency>(args[0]);
    const TransitionModel model = ReadTransitionModel(args[1]);

    TableWriter<Supervision> writer(args[3]);
    int64_t done = 0, failed = 0;
    const auto convert_all = [&](auto&& reader, auto to_phones) {
      for (auto& entry : reader) {
        const std::optional<Supervision> supervision = InContext(entry.key, [&] {
          return MakeSupervision(to_phones(std::move(entry.value)), tree, model, settings);
        });
        if (supervision) {
          writer.Write(entry.key, *supervision);
          ++done;
        } else {
          Warn("No supervision for {}: it is empty, or its phones do not fit in its frames", entry.key);
          ++failed;
        }
      }
    };
    if (lattice_input) {
      convert_all(SequentialReader<CompactLattice>(args[2]), TimedPhones::FromLattice);
    } else {
      convert_all(SequentialReader<IntPairs>(args[2]), TimedPhones::FromAlignment);
    }
    if (done == 0) Fail("no utterance of {} gave a supervision", args[2]);
    writer.Commit();
    Log("Made the supervision of {} utterances; {} failed.", done, failed);
  });
}
