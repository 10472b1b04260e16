#include "letters/pretrained.h"

#include "base/text.h"
#include "letters/make_model.h"
#include "whisper/weights.h"

namespace jebena {
namespace {

// The token of each row of the head.
std::vector<std::string> HeadTokens(ModelFiles& files, const Json& vocabulary, int rows) {
  std::vector<std::string> tokens;
  for (int row = 0; row < rows; ++row) tokens.push_back(fmt::format("<row{}>", row));
  // Special tokens may have been added behind the head's last row.
  if (files.Has("added_tokens.json")) {
    for (const auto& [token, row] : files.ReadJson("added_tokens.json").Members()) {
      if (row.Int(0, INT32_MAX) < rows) tokens[row.Int(0, rows)] = token;
    }
  }
  for (const auto& [token, row] : vocabulary.Members()) tokens[row.Int(0, rows - 1)] = token;
  return tokens;
}

// MMS has a vocabulary for each language, and a file with that language's adapters and head.
Json ChooseVocabulary(ModelFiles& files, const std::string& language, Weights& weights) {
  Json all = files.ReadJson("vocab.json");
  const auto members = all.Members();
  if (members.empty() || !members[0].second.is_object()) {
    if (!language.empty())
      Fail("{} has one alphabet and no adapters, so it takes no --language", files.name());
    return all;
  }
  if (all[language].is_absent()) {
    Fail("{} needs --language with one of the {} codes in its vocab.json, such as {}", files.name(),
         members.size(), Excerpt(members[0].first));
  }
  weights.AddFile(files.Path(fmt::format("adapter.{}.safetensors", language)));
  return all[language];
}

}  // namespace

FeatureSettings FeaturesFor(const PretrainedEncoder& encoder) {
  if (encoder.mel_filters == 0) return FeatureSettings::OfWaveform(encoder.sample_rate, encoder.normalize);
  FeatureSettings settings = FeatureSettings::Of("whisper");
  settings.filters = encoder.mel_filters;
  return settings;
}

LetterModel WhisperToFineTune(ModelFiles& files, const std::string& language, int frozen) {
  LetterModel model;
  model.whisper =
      std::make_shared<WhisperSetup>(WhisperSetup::Of(files, language.empty() ? "auto" : language));
  if (model.whisper->language == "auto" && !model.whisper->vocabulary.languages.empty())
    Fail("Whisper's decoder learns one language; give its code with --language");
  model.features = FeaturesFor(model.whisper->encoder);
  model.network = ReadWhisperNetwork(files, *model.whisper, frozen);
  return model;
}

LetterModel ImportCtcModel(ModelFiles& files, const std::string& language) {
  Weights weights(files);
  const PretrainedEncoder encoder = PretrainedEncoder::Describe(files, weights);
  if (!weights.Has("lm_head.weight"))
    Fail(
        "{} is an encoder alone, with no tensor lm_head.weight, and cannot transcribe until it is fine-tuned",
        files.name());
  const Json vocabulary = ChooseVocabulary(files, language, weights);
  const Matrix head = weights.TakeLayer("lm_head");
  if (head.cols() != encoder.dim + 1)
    Fail("{}: lm_head does not fit hidden_size, or has no bias", files.name());
  const int blank = files.ReadJson("config.json")["pad_token_id"].Int(0, head.rows() - 1);

  // Our blank is the last label.
  const std::vector<std::string> names = HeadTokens(files, vocabulary, head.rows());
  std::vector<std::vector<std::string>> tokens;
  Matrix ordered(head.rows(), head.cols());
  for (int row = 0; row < head.rows(); ++row) {
    std::ranges::copy(head.Row(row),
                      ordered.RowData(row == blank ? head.rows() - 1 : static_cast<int>(tokens.size())));
    if (row != blank) tokens.push_back({names[row]});
  }
  AlphabetOptions options;
  if (files.Has("tokenizer_config.json")) {
    const Json delimiter = files.ReadJson("tokenizer_config.json")["word_delimiter_token"];
    const std::string separator =
        delimiter.is_absent() ? "" : (delimiter.is_object() ? delimiter["content"] : delimiter).Text();
    if (std::ranges::count(names, separator) > 0) options.separator = separator;
  }

  LetterModel model;
  model.alphabet = InContext(files.Path("vocab.json"), [&] { return Alphabet(tokens, options); });
  model.features = FeaturesFor(encoder);
  model.source.lines = encoder.Xconfig(encoder.blocks());
  model.source.lines.insert(model.source.lines.end(),
                            {"dense-layer name=head dim=NLABEL", "output name=output"});
  model.network = BuildNetwork(model, "the network of config.json", 0);
  encoder.Load(weights, model.network);
  weights.CheckAllTaken("");
  model.network.components[model.network.ComponentIndex("head.affine")].parameters[0].values =
      std::move(ordered);
  model.Check();
  return model;
}

}  // namespace jebena
