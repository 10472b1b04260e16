#include "base/program.h"
#include "bundle/transcribe_live.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the words of recordings, of any format, rate and length, or of images of handwritten lines. "
      "With\n"
      "several files, each line of text begins with the file's name and a tab.\n"
      "Usage: jebena transcribe [options] <bundle> <file>...\n"
      " e.g.: arecord -f S16_LE -r 16000 | jebena transcribe --live model -";
  return RunProgram(argc, argv, usage, [](Options& options) {
    DeviceOptions device_options;
    RecognizerOptions recognizer;
    LiveOptions live;
    std::string format = "text";
    options.Add(
        "format", &format,
        "text; json or ctm, with times and confidences; srt or vtt, for subtitles; or textgrid, for Praat");
    recognizer.Register(options);
    live.Register(options);
    device_options.Register(options);
    const auto args = options.Parse(2, Options::kUnlimited);
    if (live.is_live && args.size() > 2) Fail("--live takes one source of audio");
    if (live.is_live) return TranscribeLive(args[0], args[1], format, device_options, recognizer, live);
    if (options.WasGiven("rate") || options.WasGiven("pause")) Fail("--rate and --pause are for --live");
    TranscribeFiles(args[0], {args.begin() + 1, args.end()}, format, device_options, recognizer);
  });
}
