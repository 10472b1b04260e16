#include "whisper/setup.h"

#include "base/files.h"
#include "model/pretrained/families.h"

namespace jebena {
namespace {

constexpr const char* kSmallFiles[] = {"config.json",
                                       "generation_config.json",
                                       "preprocessor_config.json",
                                       "processor_config.json",
                                       "tokenizer.json",
                                       "tokenizer_config.json",
                                       "vocab.json",
                                       "merges.txt",
                                       "added_tokens.json",
                                       "special_tokens_map.json",
                                       "normalizer.json"};

}  // namespace

WhisperSetup WhisperSetup::Of(ModelFiles& files, const std::string& language) {
  if (PretrainedEncoder::TypeOf(files) != "whisper")
    Fail("{} is not Whisper, and has no decoder", files.name());
  WhisperSetup setup{{}, language};
  for (const char* file : kSmallFiles) {
    if (files.Has(file)) setup.files[file] = ReadFile(files.Path(file));
  }
  InContext(files.name(), [&] { setup.Derive(); });
  return setup;
}

Json WhisperSetup::Parse(const std::string& file) const {
  if (!files.contains(file)) Fail("it has no {}", file);
  return Json::Parse(files.at(file), file);
}

void WhisperSetup::Derive() {
  const Json config = Parse("config.json"), generation = Parse("generation_config.json");
  const Json preprocessor = PretrainedEncoder::Preprocessor(
      [&](const std::string& file) { return Parse(file); },
      files.contains("preprocessor_config.json") || !files.contains("processor_config.json"));
  encoder = DescribeWhisper(config, preprocessor, "model.encoder.");
  config["tie_word_embeddings"].Require("true");
  decoder = {.dim = encoder.dim,
             .blocks = config["decoder_layers"].Int(1, 1000),
             .heads = config["decoder_attention_heads"].Int(1, 1000),
             .width = config["decoder_ffn_dim"].Int(1, kLargestDim),
             .tokens = config["vocab_size"].Int(2, kLargestDim),
             .positions = config["max_target_positions"].Int(8, 1 << 14)};
  vocabulary = WhisperVocabulary::Of(
      generation,
      files.contains("vocab.json") ? Parse("vocab.json") : Parse("tokenizer.json")["model"]["vocab"],
      decoder.tokens);
  if (language != "auto") vocabulary.LanguageToken(language);

  for (const Json& pair : generation["alignment_heads"].Items()) {
    const std::vector<int> place = pair.Ints(0, INT32_MAX);
    // A distilled model may list those of its teacher.
    if (place.size() == 2 && place[0] < decoder.blocks && place[1] < decoder.heads)
      alignment_heads.emplace_back(place[0], place[1]);
  }
  if (!alignment_heads.empty()) return;
  for (int block = decoder.blocks / 2; block < decoder.blocks; ++block) {
    for (int head = 0; head < decoder.heads; ++head) alignment_heads.emplace_back(block, head);
  }
}

std::vector<int> WhisperSetup::Prompt() const {
  const WhisperVocabulary& v = vocabulary;
  if (v.languages.empty()) return {v.start, v.no_timestamps};
  return {v.start, v.LanguageToken(language), v.transcribe, v.no_timestamps};
}

WhisperSetup WhisperSetup::Read(Reader& in) {
  in.Expect("<Whisper>");
  WhisperSetup setup{{}, in.Token()};
  for (int left = in.Count(); left > 0; --left) {
    const std::string name = in.Token();
    if (std::ranges::count(kSmallFiles, name) == 0) Fail("{} is no file of Whisper's", Excerpt(name));
    const int size = in.Count();
    in.Expect("<Bytes>");
    constexpr size_t kBlock = 1 << 16;
    for (std::string& bytes = setup.files[name]; std::ssize(bytes) < size;) {
      const size_t had = bytes.size();
      bytes.resize(std::min<size_t>(had + kBlock, size));
      in.Bytes(bytes.data() + had, bytes.size() - had);
    }
  }
  setup.Derive();
  return setup;
}

void WhisperSetup::Write(Writer& out) const {
  out.Token("<Whisper>").Token(language).Int(static_cast<int>(files.size()));
  for (const auto& [name, bytes] : files)
    out.Token(name).Int(static_cast<int>(bytes.size())).Token("<Bytes>").Bytes(bytes);
}

}  // namespace jebena
