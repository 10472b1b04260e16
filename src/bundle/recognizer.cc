#include "bundle/recognizer.h"

#include <cstdio>

#include "bundle/chain_recognizer.h"
#include "bundle/letter_recognizer.h"
#include "bundle/live_search.h"
#include "bundle/whisper_recognizer.h"

namespace jebena {

std::unique_ptr<LiveSearch> Recognizer::Listen() { return nullptr; }

void RecognizerOptions::Register(Options& options) {
  options.Add(
      "language", &language,
      "For Whisper: a code such as nl, or auto to detect it in each file; by default as it was imported");
  options.Add("beam", &beam,
              "For Whisper: how many texts the search keeps, with 1 for the greedy one; by default as the "
              "bundle says");
}

std::unique_ptr<Recognizer> OpenRecognizer(const BundleFolder& bundle, Device& device,
                                           const RecognizerOptions& options) {
  if (bundle.kind == "whisper") return OpenWhisperRecognizer(bundle, device, options);
  if (!options.language.empty()) Fail("--language is for Whisper, and {} knows one language", bundle.path);
  if (options.beam != 0)
    Fail("--beam is for Whisper; the search of {} is set when it is exported", bundle.path);
  if (bundle.kind == "chain") return OpenChainRecognizer(ChainParts::Read(bundle), device);
  if (bundle.kind == "letters") return OpenLetterRecognizer(LetterParts::Read(bundle), device);
  Fail("{} is of the kind {}, which this program cannot run; export the model without --format", bundle.path,
       Excerpt(bundle.kind));
}

void CommitIfItLoads(BundleWriter& writer) {
  const auto device = OpenDevice({.use_gpu = "no", .num_threads = 1});
  OpenRecognizer(writer.staged(), *device);
  writer.Commit();
}

void TranscribeFiles(const std::string& bundle, const std::vector<std::string>& files,
                     const std::string& format, const DeviceOptions& device_options,
                     const RecognizerOptions& options) {
  CheckTranscriptFormat(format);
  if (HoldsOneRecording(format) && files.size() > 1)
    Fail("--format={} is for one recording; give one file at a time", format);
  const BundleFolder folder = BundleFolder::Open(bundle);
  const auto device = OpenDevice(device_options);
  const auto recognizer = OpenRecognizer(folder, *device, options);
  const std::map<std::string, std::string> recordings = CtmRecordings(files);
  int bad = 0;
  for (const std::string& file : files) {
    Transcript transcript;
    try {
      transcript = InContext(file, [&] { return recognizer->Transcribe(file); });
    } catch (const Error& error) {
      if (files.size() == 1) throw;
      WriteLogLine("ERROR", error.what());
      ++bad;
      continue;
    }
    const std::string lead = format == "text" && files.size() > 1 ? file + "\t" : "";
    std::fputs((lead + FormatTranscript(transcript, format, file, recordings.at(file))).c_str(), stdout);
    // RunProgram will say why.
    if (std::fflush(stdout) != 0) return;
  }
  if (bad > 0) Fail("{} of the {} files could not be transcribed", bad, files.size());
}

}  // namespace jebena
