#include "base/program.h"
#include "feat/audio_source.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Cuts utterances out of recordings, by lines of 'utterance recording start end [channel]' in seconds.\n"
      "Usage: extract-segments [options] <wav-rspecifier> <segments-file> <wav-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    AudioSourceOptions cutting;
    double shortest = 0.1;
    options.Add("max-overshoot", &cutting.max_overshoot,
                "Seconds by which a segment may pass its recording's end");
    options.Add("min-segment-length", &shortest, "Leave out segments of fewer seconds");
    const auto args = options.Parse(3);
    cutting.segments = args[1];

    AudioSource source(args[0], cutting);
    TableWriter<Audio> writer(args[2]);
    Audio segment;
    int64_t written = 0;
    source.ForEach([&](const std::string&, Audio audio) { segment = std::move(audio); },
                   [&](const std::string& key) {
                     if (segment.Seconds() < shortest)
                       return Warn("'{}' is left out: it is below --min-segment-length", key);
                     writer.Write(key, segment);
                     ++written;
                   });
    if (written == 0) Fail("every segment is shorter than --min-segment-length");
    writer.Commit();
    Log("Wrote {} of {} segments.", written, source.good() + source.bad());
  });
}
