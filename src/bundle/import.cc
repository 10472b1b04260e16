#include "bundle/import.h"

#include <filesystem>

#include "bundle/int8_model.h"
#include "bundle/letter_parts.h"
#include "bundle/vosk.h"
#include "bundle/whisper_recognizer.h"
#include "letters/pretrained.h"
#include "table/codec.h"
#include "whisper/weights.h"

namespace jebena {

void ImportModel(const std::string& name, const std::string& language, bool int8, const std::string& target) {
  if (std::error_code absent; std::filesystem::equivalent(name, target, absent))
    Fail("the bundle would replace {}; give it another name", name);
  if (IsVoskModel(name)) {
    if (!language.empty()) Fail("--language does not apply: Vosk's models know one language");
    BundleWriter writer(target, "chain");
    ImportVosk(name, writer);
    if (int8) NarrowToInt8(writer);
    CommitIfItLoads(writer);
    return Log("Wrote {}", target);
  }
  ModelFiles files(name);
  const bool is_whisper = PretrainedEncoder::TypeOf(files) == "whisper";
  BundleWriter writer(target, is_whisper ? "whisper" : "letters");
  if (is_whisper) {
    const WhisperSetup setup = WhisperSetup::Of(files, language.empty() ? "auto" : language);
    WriteWhisperBundle(setup, ReadWhisperNetwork(files, setup), /*beam=*/1, int8, writer);
  } else {
    WriteObject(writer.Add("am/final.mdl"), ImportCtcModel(files, language));
    writer.Write("conf/search.conf", FormatOptions(LetterDecoderOptions()));
    if (int8) NarrowToInt8(writer);
  }
  writer.Commit();
  Log("Wrote {}", target);
}

std::string DescribePretrained(const std::string& name, const std::string& language) {
  ModelFiles files(name);
  const std::string type = PretrainedEncoder::TypeOf(files);
  Weights weights(files);
  const PretrainedEncoder encoder = PretrainedEncoder::Describe(files, weights);
  bool transcribes = type == "whisper", knows = false;
  if (transcribes) {
    const auto languages = WhisperSetup::Of(files, "auto").vocabulary.languages;
    knows = languages.empty() ? language == "en" : languages.contains(language);
  } else if (weights.Has("lm_head.weight") && files.Has("vocab.json")) {
    const Json vocabulary = files.ReadJson("vocab.json");
    knows = vocabulary[language].is_object();
    transcribes = knows || std::ranges::none_of(vocabulary.Members(),
                                                [](const auto& entry) { return entry.second.is_object(); });
  }
  return fmt::format("type {}\ndim {}\nblocks {}\ntranscribes {}\nlists-language {}\n", type, encoder.dim,
                     encoder.blocks(), transcribes, knows);
}

}  // namespace jebena
