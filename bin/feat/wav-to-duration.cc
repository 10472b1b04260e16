#include "base/program.h"
#include "feat/audio_source.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Measures recordings, in seconds.\n"
      "Usage: wav-to-duration [options] <wav-rspecifier> <duration-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    options.AddIgnored("read-entire-file", "Files are always read to their ends");
    const auto args = options.Parse(2);

    AudioSource source(args[0], {});
    TableWriter<float> writer(args[1]);
    double seconds = 0, total = 0;
    source.ForEach([&](const std::string&, const Audio& audio) { seconds = audio.Seconds(); },
                   [&](const std::string& key) {
                     writer.Write(key, static_cast<float>(seconds));
                     total += seconds;
                   });
    writer.Commit();
    Log("Measured {} recordings, of {:.1f} s in all.", source.good(), total);
  });
}
