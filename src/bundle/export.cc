#include "bundle/export.h"

#include <filesystem>

#include "base/files.h"
#include "bundle/chain_parts.h"
#include "bundle/int8_model.h"
#include "bundle/letter_parts.h"
#include "bundle/recognizer.h"
#include "bundle/vosk.h"
#include "bundle/whisper_recognizer.h"
#include "engine/onnx.h"
#include "model/model.h"

namespace jebena {
namespace {

void RefuseWhispersOptions(const ExportOptions& options) {
  if (options.format == "huggingface")
    Fail("--format huggingface is for Whisper with its own decoder; other networks go to ONNX");
  if (options.beam != 1) Fail("--beam is for Whisper; other models take their search from --decode");
}

std::string ModelFileOf(const std::string& source) {
  if (!FileExists(source)) Fail("there is no {}", source);
  if (!std::filesystem::is_directory(source)) return std::filesystem::absolute(source);
  const std::filesystem::path folder(source);
  if (FileExists(folder / "final.mdl")) return folder / "final.mdl";
  if (FileExists(folder / "best.mdl"))
    Fail("the training in {} has not ended; to export it as it is, name {}", source,
         (folder / "best.mdl").string());
  Fail("{} has no final.mdl; name the folder of a finished training, such as exp/chain/tdnnf", source);
}

bool IsLetterModel(const std::string& file) {
  constexpr size_t kLongestLead = 32;
  return Input(file).buffer().Peek(kLongestLead).find("<LetterModel>") != std::string_view::npos;
}

void RefuseOptions(std::initializer_list<std::pair<const char*, std::string>> options, const char* why) {
  for (const auto& [name, value] : options) {
    if (!value.empty()) Fail("--{} does not apply: {}", name, why);
  }
}

void WriteOnnx(const std::string& target, const std::string& bytes) {
  if (target.ends_with(".onnx")) return WriteFile(target, bytes);
  BundleWriter writer(target, "onnx");
  writer.Write("model.onnx", bytes);
  writer.Commit();
}

void ExportChain(const ExportOptions& options, const std::string& model, const std::string& target) {
  RefuseOptions({{"lm", options.lm}, {"lexicon", options.lexicon}},
                "a chain model has both in its graph, which --graph names");
  RefuseWhispersOptions(options);
  ChainParts parts = ChainParts::OfModel(model, options);
  if (options.format == "onnx") {
    const NnetModel acoustic = ReadAcousticModel(model);
    const int step = parts.search.frame_subsampling_factor;
    if (step < 1) Fail("the frame subsampling factor must be positive");
    return WriteOnnx(
        target, ToOnnx(acoustic.network.Shapes(),
                       {step,
                        acoustic.priors,
                        {{"features", parts.features.ToString()},
                         {"cmvn", parts.online_cmvn ? "--online=true\n" + FormatOptions(*parts.online_cmvn)
                                                    : FormatOptions(parts.cmvn)},
                         {"frame-subsampling-factor", std::to_string(step)}}}));
  }
  parts.FindSearch(options);
  BundleWriter writer(target, options.format == "vosk" ? "vosk" : "chain");
  if (options.format == "vosk") {
    WriteVosk(parts, options.whole_graph, writer);
    return writer.Commit();
  }
  parts.Write(writer);
  if (options.int8) NarrowToInt8(writer);
  CommitIfItLoads(writer);
}

OnnxMetadata MetadataOf(const LetterModel& model) {
  std::string labels, transitions;
  for (int label = 0; label < model.alphabet.size(); ++label) labels += model.alphabet.Name(label) + "\n";
  for (int to = 0; to < model.transitions.rows(); ++to) {
    for (int from = 0; from < model.transitions.cols(); ++from)
      transitions += fmt::format("{}{}", from > 0 ? " " : "", model.transitions(to, from));
    transitions += "\n";
  }
  return {{"features", model.features.ToString()},
          {"criterion", model.alphabet.is_asg() ? "asg" : "ctc"},
          {"labels", labels},
          {"transitions", transitions}};
}

void ExportWhisper(const ExportOptions& options, LetterModel model, const std::string& target) {
  RefuseOptions({{"decode", options.decode},
                 {"lm", options.lm},
                 {"lexicon", options.lexicon},
                 {"lm-weight", options.lm_weight},
                 {"word-score", options.word_score}},
                "Whisper's search has only --beam");
  if (options.format == "onnx")
    Fail("Whisper's decoder does not go to ONNX; --format huggingface is for other runtimes");
  const bool is_bundle = options.format == "jebena";
  if (!is_bundle && options.beam != 1) Fail("--beam does not apply: other runtimes have their own search");
  BundleWriter writer(target, is_bundle ? "whisper" : "huggingface");
  is_bundle ? WriteWhisperBundle(*model.whisper, std::move(model.network), options.beam, options.int8, writer)
            : WriteWhisper(*model.whisper, std::move(model.network), /*int8=*/false, "", writer);
  writer.Commit();
}

void ExportLetters(const ExportOptions& options, const std::string& model, const std::string& target) {
  RefuseOptions({{"graph", options.graph},
                 {"mfcc-config", options.mfcc_config},
                 {"rescore", options.rescore},
                 {"online-ivector-dir", options.online_ivector_dir}},
                "this model writes letters, and has its features within it");
  if (options.format == "vosk") Fail("Vosk runs only chain models, and {} writes letters", model);
  LetterModel letters = ReadLetterModel(model);
  if (letters.whisper) return ExportWhisper(options, std::move(letters), target);
  RefuseWhispersOptions(options);
  if (options.format == "onnx") {
    if (letters.features.is_image()) Fail("{} reads images, and only speech networks go to ONNX", model);
    return WriteOnnx(target, ToOnnx(letters.network.Shapes(), {.metadata = MetadataOf(letters)}));
  }
  letters = {};
  BundleWriter writer(target, "letters");
  LetterParts::Find(model, options).Write(writer);
  if (options.int8) NarrowToInt8(writer);
  CommitIfItLoads(writer);
}

}  // namespace

void ExportOptions::Register(Options& options) {
  options.Add("format", &format, "jebena, for 'jebena transcribe'; vosk; onnx; or for Whisper huggingface");
  options.Add("int8", &int8, "Weights of a byte each, for a smaller bundle that is faster on a CPU");
  options.Add("decode", &decode,
              "Take the search and its best weights from this decoding, which should be of held-out data");
  options.Add("lm-weight", &lm_weight, "The language model's weight; for a chain model, as in its scoring");
  options.Add("word-score", &word_score, "Added for each word; minus a chain model's insertion penalty");
  options.Add("graph", &graph, "Chain: the folder of another HCLG.fst than that of the last decoding");
  options.Add("mfcc-config", &mfcc_config, "Chain: the features' options, for a model that Kaldi trained");
  options.Add("online-ivector-dir", &online_ivector_dir,
              "Chain: any i-vectors from the model's extractor, if no decoding names some");
  options.Add("rescore", &rescore,
              "Chain: a lang folder whose G.carpa is to rescore, or none; by default as the last decoding "
              "was rescored");
  options.Add("whole-graph", &whole_graph,
              "Vosk: HCLG.fst, which is faster to search and takes no grammar at run time");
  options.Add("lm", &lm, "Letters: another language model than that of the last decoding");
  options.Add("lexicon", &lexicon, "Letters: another lexicon");
  options.Add("beam", &beam, "Whisper: how many texts the bundle's search keeps");
}

void ExportModel(const ExportOptions& options, const std::string& source, const std::string& target) {
  if (options.format != "jebena" && options.format != "vosk" && options.format != "onnx" &&
      options.format != "huggingface")
    Fail("--format takes jebena, vosk, onnx or huggingface, not {}", Excerpt(options.format));
  if (options.int8 && options.format != "jebena")
    Fail("--int8 is for our own bundles, not for --format {}", options.format);
  if (options.whole_graph && options.format != "vosk") Fail("--whole-graph is for --format vosk");
  if (options.format == "onnx") {
    RefuseOptions({{"decode", options.decode},
                   {"lm-weight", options.lm_weight},
                   {"word-score", options.word_score},
                   {"graph", options.graph},
                   {"rescore", options.rescore},
                   {"online-ivector-dir", options.online_ivector_dir},
                   {"lm", options.lm},
                   {"lexicon", options.lexicon}},
                  "ONNX holds the network alone");
  }
  const std::string model = ModelFileOf(source);
  (IsLetterModel(model) ? ExportLetters : ExportChain)(options, model, target);
  Log("Wrote {}", target);
}

}  // namespace jebena
