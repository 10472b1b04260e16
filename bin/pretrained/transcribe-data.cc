#include "base/program.h"
#include "bundle/transcribe_data.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Transcribes each utterance of a data directory by itself, with any bundle. The second table has the "
      "text\n"
      "in lower case and without punctuation, and the third the language that Whisper took it for.\n"
      "Usage: transcribe-data [options] <bundle> <data-dir> <wspecifier> [<wspecifier> [<wspecifier>]]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    DeviceOptions device_options;
    std::string language;
    options.Add("language", &language, "A code such as tr, for that lower case");
    device_options.Register(options);
    auto args = options.Parse(3, 5);
    args.resize(5);
    const auto device = OpenDevice(device_options);
    TranscribeData(*OpenRecognizer(BundleFolder::Open(args[0]), *device), args[1],
                   {args[2], args[3], args[4]}, language);
  });
}
