#include "base/program.h"
#include "bundle/recognizer.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the words of recordings, of any format, rate and length, or of images of handwritten lines. "
      "With\n"
      "several files, each line of text begins with the file's name and a tab.\n"
      "Usage: jebena transcribe [options] <bundle> <file>...";
  return RunProgram(argc, argv, usage, [](Options& options) {
    DeviceOptions device_options;
    RecognizerOptions recognizer;
    std::string format = "text";
    options.Add(
        "format", &format,
        "text; json or ctm, with times and confidences; srt or vtt, for subtitles; or textgrid, for Praat");
    recognizer.Register(options);
    device_options.Register(options);
    const auto args = options.Parse(2, Options::kUnlimited);
    TranscribeFiles(args[0], {args.begin() + 1, args.end()}, format, device_options, recognizer);
  });
}
