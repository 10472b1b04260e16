#include "letters/make_model.h"

#include <algorithm>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "layers/config_line.h"
#include "letters/pretrained.h"
#include "model/arch.h"
#include "model/lora.h"
#include "model/returnn.h"
#include "model/xconfig.h"

namespace jebena {
namespace {

std::string Replaced(std::string text, std::string_view from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != text.npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

NetworkText ReadNetworkText(const std::string& format, const std::string& file) {
  return {format, ReadNetworkLines(file)};
}

// "conv1" of "conv1.affine".
std::string LayerOf(const std::string& component) { return component.substr(0, component.rfind('.')); }

// The components, from the input on, that lie before the last `dropped` layers that have parameters.
std::vector<std::string> KeptComponents(const Network& network, int dropped) {
  std::vector<std::string> components, layers;
  for (const int index : network.DependencyOrder({network.NodeIndex("output")})) {
    const Node& node = network.nodes[index];
    if (node.kind != Node::kComponent) continue;
    components.push_back(node.component);
    const bool is_new = layers.empty() || layers.back() != LayerOf(node.component);
    if (is_new && network.components[network.ComponentIndex(node.component)].is_trainable()) {
      layers.push_back(LayerOf(node.component));
    }
  }
  if (dropped < 0 || dropped >= std::ssize(layers)) {
    Fail("--drop-source-layers must be from 0 to {}, since the network has {} layers", layers.size() - 1,
         layers.size());
  }
  if (dropped == 0) return components;
  const std::vector<std::string> fresh(layers.end() - dropped, layers.end());
  Log("Keeping {} layers; these start afresh: {}", layers.size() - dropped, Join(fresh, ", "));
  components.erase(std::ranges::find(components, fresh[0], LayerOf), components.end());
  return components;
}

// Takes what was learned, and leaves settings such as dropout as the new network has them.
void TakeLayers(const Network& source, int dropped, Network& network) {
  for (const std::string& name : KeptComponents(network, dropped)) {
    Component& component = network.components[network.ComponentIndex(name)];
    const bool has_moments =
        std::ranges::count(component.statistics, Statistics::kMoments, &Statistics::kind) > 0;
    if (component.parameters.empty() && !has_moments) continue;
    const Component& old = source.components[source.ComponentIndex(name)];
    const auto shape = [](const Parameter& p) { return std::pair(p.values.rows(), p.values.cols()); };
    if (old.type != component.type || old.InputDim() != component.InputDim() ||
        old.output_dim != component.output_dim ||
        !std::ranges::equal(old.parameters, component.parameters, {}, shape, shape)) {
      Fail(
          "its {} ({} to {}) differs in kind or shape from the new network's ({} to {}); give the source's "
          "sizes, or none",
          name, old.InputDim(), old.output_dim, component.InputDim(), component.output_dim);
    }
    for (size_t i = 0; i < old.parameters.size(); ++i)
      component.parameters[i].values = old.parameters[i].values;
    if (has_moments) component = old;
  }
}

bool SameLabels(const Alphabet& a, const Alphabet& b) {
  if (a.size() != b.size()) return false;
  for (int label = 0; label < a.size(); ++label) {
    if (a.Name(label) != b.Name(label)) return false;
  }
  return true;
}

Alphabet ChooseAlphabet(const ModelOptions& options, const LetterModel* source) {
  if (!options.alphabet_file.empty() && !options.tokens_file.empty())
    Fail("give --alphabet or --tokens, not both");
  Alphabet alphabet;
  if (!options.alphabet_file.empty()) {
    alphabet = Alphabet(ReadAlphabetFile(options.alphabet_file), options.alphabet);
  } else if (!options.tokens_file.empty()) {
    alphabet = Alphabet(ReadTokensFile(options.tokens_file), options.alphabet);
  } else if (source == nullptr) {
    Fail("give --alphabet or --tokens; letter-alphabet derives an alphabet from transcripts");
  } else if (options.alphabet != AlphabetOptions()) {
    Fail("--criterion, --replabel, --surround and --wordseparator need --alphabet or --tokens");
  } else {
    alphabet = source->alphabet;
  }
  if (!options.lexicon.empty()) alphabet.AddLexicon(options.lexicon);
  if (source != nullptr && options.drop_layers == 0 && !SameLabels(alphabet, source->alphabet)) {
    Fail(
        "the labels differ from those of {}; --drop-source-layers=1 or more makes the last layers afresh\n  "
        "were {}\n  are  {}",
        options.source_model, source->alphabet.ToString(), alphabet.ToString());
  }
  return alphabet;
}

FeatureSettings ChooseFeatures(const ModelOptions& options, const LetterModel* source) {
  const std::string& kind = options.feature_kind;
  const char* usual = !options.returnn.empty() ? "image"
                      : !options.arch.empty()  ? "wav2letter"
                                               : "deepspeech";
  FeatureSettings settings = source != nullptr && (kind.empty() || kind == source->features.kind)
                                 ? source->features
                                 : FeatureSettings::Of(kind.empty() ? usual : kind);
  if (options.height >= 0) settings.image.height = options.height;
  if (options.pad >= 0) settings.image.pad = options.pad;
  if (!options.invert.empty())
    settings.image.invert = InContext("--invert", [&] { return ParseBool(options.invert); });
  if (options.sample_rate >= 0) settings.sample_rate = options.sample_rate;
  if (options.window_ms >= 0) settings.window_ms = options.window_ms;
  if (options.step_ms >= 0) settings.step_ms = options.step_ms;
  if (options.filters >= 0) settings.filters = options.filters;
  if (options.cepstra >= 0) settings.cepstra = options.cepstra;
  if (!options.normalize.empty()) settings.normalize = options.normalize;
  settings.Check();
  if (source != nullptr && settings != source->features) {
    Fail("{} was trained on other features; leave their options out\n  were {}\n  are  {}",
         options.source_model, source->features.ToString(), settings.ToString());
  }
  return settings;
}

NetworkText ChooseNetwork(const ModelOptions& options, const LetterModel* source) {
  std::vector<NetworkText> given;
  if (!options.xconfig.empty()) given.push_back(ReadNetworkText("xconfig", options.xconfig));
  if (!options.arch.empty()) given.push_back(ReadNetworkText("arch", options.arch));
  if (!options.returnn.empty()) given.push_back({"xconfig", ReturnnConfig::Read(options.returnn).xconfig});
  if (options.deepspeech.hidden != 0) given.push_back(DeepSpeechNetwork(options.deepspeech));
  if (options.deepspeech.hidden == 0 && options.deepspeech != DeepSpeechOptions()) {
    Fail("--dropout-rate, --relu-clip and --layer-norm describe DeepSpeech's network, and need --n-hidden");
  }
  if (given.empty() && source != nullptr) return source->source;
  if (given.size() != 1) Fail("give one of --xconfig, --arch, --returnn and --n-hidden");
  return given[0];
}

void SetFirstTransitions(const ModelOptions& options, LetterModel& model) {
  if (model.alphabet.is_asg()) {
    model.transitions = Matrix(model.alphabet.size(), model.alphabet.size());
    for (int label = 0; label < model.alphabet.size(); ++label)
      model.transitions(label, label) = options.transition_diagonal;
  }
}

// Its last component is the head.
LetterModel FromPretrained(const ModelOptions& options) {
  const bool has_network =
      !(options.xconfig + options.arch + options.returnn + options.source_model).empty() ||
      options.deepspeech != DeepSpeechOptions();
  if (has_network || !options.feature_kind.empty() || ChooseFeatures(options, nullptr) != FeatureSettings())
    Fail("a pretrained model has its own features and network, so --pretrained takes no option for them");
  ModelFiles files(options.pretrained);
  if (options.head == "whisper") {
    if (!(options.alphabet_file + options.tokens_file + options.lexicon).empty())
      Fail("Whisper's decoder has its own tokens");
    if (options.mask_share != 0) Fail("--mask-share is for --head=ctc");
    return WhisperToFineTune(files, options.language, options.freeze);
  }
  if (options.head != "ctc") Fail("--head takes ctc or whisper, not {}", Excerpt(options.head));
  LetterModel model;
  model.alphabet = ChooseAlphabet(options, nullptr);
  PretrainedEncoder::TypeOf(files);
  Weights weights(files);
  const PretrainedEncoder encoder = PretrainedEncoder::Describe(files, weights);
  model.features = FeaturesFor(encoder);
  model.source.lines = encoder.Xconfig(encoder.blocks(), options.freeze, options.mask_share);
  model.source.lines.insert(
      model.source.lines.end(),
      {fmt::format("dense-layer name=head dim=NLABEL learning-rate-factor={}", options.head_rate_factor),
       "output name=output"});
  model.network = BuildNetwork(model, "the network of config.json", options.seed);
  encoder.Load(weights, model.network);
  SetFirstTransitions(options, model);
  return model;
}

}  // namespace

Network BuildNetwork(const LetterModel& model, const std::string& name, int seed) {
  const int features = model.features.dim(), labels = model.alphabet.size();
  std::vector<std::string> lines = model.source.lines;
  for (std::string& line : lines)
    line = Replaced(Replaced(line, "NFEAT", std::to_string(features)), "NLABEL", std::to_string(labels));
  const std::string config = model.source.format == "arch" ? ExpandArch(name, lines, features, labels)
                                                           : ExpandXconfig(name, lines).final_config;
  Network network;
  InContext(name, [&] { network.AddConfigText(config, seed); });
  return network;
}

void DeepSpeechOptions::Register(Options& options) {
  options.Add("n-hidden", &hidden, "Make DeepSpeech's network, with layers of this width");
  options.Add("dropout-rate", &dropout, "After each of its dense layers");
  options.Add("dropout-rate2", &dropout2, "After the second, if that differs");
  options.Add("dropout-rate3", &dropout3, "After the third");
  options.Add("dropout-rate6", &dropout6, "After the one that follows the LSTM");
  options.Add("relu-clip", &clip, "Its greatest activation");
  options.Add("layer-norm", &layer_norm, "Normalise after each of its activations");
}

NetworkText DeepSpeechNetwork(const DeepSpeechOptions& options) {
  if (options.hidden < 1) Fail("--n-hidden must be at least 1");
  const auto dense = [&](const char* start, float dropout) {
    return fmt::format(
        "{} dim={} activation=clipped-relu clip={} layer-norm={} dropout-proportion={} init=glorot", start,
        options.hidden, options.clip, options.layer_norm, dropout < 0 ? options.dropout : dropout);
  };
  return {
      "xconfig",
      {"input name=input dim=NFEAT", dense("conv-layer name=layer1 kernel=19", options.dropout),
       dense("dense-layer name=layer2", options.dropout2), dense("dense-layer name=layer3", options.dropout3),
       fmt::format("lstm-layer name=lstm dim={}", options.hidden),
       dense("dense-layer name=layer5", options.dropout6),
       "dense-layer name=layer6 dim=NLABEL activation=none init=glorot", "output name=output"}};
}

void ModelOptions::Register(Options& options) {
  options.Add("alphabet", &alphabet_file, "The tokens, as in DeepSpeech's alphabet.txt");
  options.Add("tokens", &tokens_file, "The tokens, as wav2letter lists them");
  options.Add("lexicon", &lexicon,
              "Lines of a word and its tokens; other words are spelled by their letters");
  alphabet.Register(options);
  options.Add("transdiag", &transition_diagonal, "ASG's first score for staying on a label");
  options.Add("features", &feature_kind,
              "deepspeech, wav2letter (the default with --arch) or image (with --returnn)");
  options.Add("sample-rate", &sample_rate,
              "In Hz; other audio is resampled. This and the next five default to the features' own");
  options.Add("window-ms", &window_ms, "The length of a frame");
  options.Add("step-ms", &step_ms, "The time between frames");
  options.Add("filters", &filters, "How many mel filters");
  options.Add("cepstra", &cepstra, "How many cepstra; 0 for the logs of the filters");
  options.Add("normalize", &normalize,
              "none, utterance (one mean and deviation) or dimension (one for each)");
  options.Add("height", &height, "Scale images to this height; by default, or with 0, they keep their own");
  options.Add("pad", &pad, "White pixels to add on each side of an image; by default 15");
  options.Add("invert", &invert, "Whether black becomes 1 and white 0, as it does by default");
  options.Add("direction", &direction,
              "Of handwriting: ltr, rtl, or none for labels that are in the order of the image from the "
              "left; by default the alphabet tells");
  options.Add("xconfig", &xconfig, "The network, with NFEAT and NLABEL for its first and last sizes");
  options.Add("arch", &arch, "The network, as wav2letter describes it");
  options.Add("returnn", &returnn, "The network, from a JSON config of RETURNN");
  deepspeech.Register(options);
  options.Add("seed", &seed, "Of the first weights");
  options.Add("source-model", &source_model, "Start from this model, which also gives whatever is not named");
  options.Add("drop-source-layers", &drop_layers,
              "How many of its last layers start afresh; the alphabet may then differ");
  options.Add("pretrained", &pretrained, "A Hugging Face model, by folder or name, to fine-tune");
  options.Add("head", &head, "ctc, for a new one; or whisper, to keep that model's own decoder");
  options.Add("language", &language, "For that decoder, a code such as nl");
  options.Add("freeze", &freeze,
              "How many of its blocks stay as they are, with all before them; by default only convolutions "
              "of the waveform do");
  options.Add("lora", &lora_rank,
              "If not 0, the pretrained weights stay, and attention learns through matrices of this rank");
  options.Add("mask-share", &mask_share,
              "For CTC: the share of the frames that training zeroes behind the frozen layers");
  options.Add("head-rate-factor", &head_rate_factor,
              "The new head learns so many times as fast as the encoder");
}

LetterModel MakeLetterModel(const ModelOptions& options) {
  if (!options.pretrained.empty()) {
    LetterModel model = FromPretrained(options);
    const std::span<Component> all = model.network.components;
    if (options.lora_rank != 0)
      AddLora(options.lora_rank, options.seed, all.first(all.size() - (model.whisper ? 0 : 1)));
    return model;
  }
  if (options.head != "ctc" || options.lora_rank != 0 || options.mask_share != 0)
    Fail("--head, --lora and --mask-share need --pretrained");
  if (options.freeze >= 0)
    Fail("--freeze needs --pretrained; in an xconfig, give a layer learning-rate-factor=0");
  std::unique_ptr<LetterModel> source;
  if (!options.source_model.empty())
    source = std::make_unique<LetterModel>(ReadLetterModel(options.source_model));
  if (source) source->NeedFrameScores();
  if (!source && options.drop_layers != 0) Fail("--drop-source-layers needs --source-model");

  LetterModel model;
  model.alphabet = ChooseAlphabet(options, source.get());
  model.features = ChooseFeatures(options, source.get());
  if (!options.direction.empty()) {
    model.SetOrder(LineOrderNamed(options.direction));
  } else if (model.features.is_image()) {
    model.SetOrder(source && options.drop_layers == 0 ? source->alphabet.order()
                                                      : LineOrderOf(model.alphabet.tokens()));
  }
  model.source = ChooseNetwork(options, source.get());
  const std::string file =
      options.xconfig + options.arch + (options.returnn.empty() ? "" : "the xconfig for " + options.returnn);
  model.network = BuildNetwork(model, file.empty() ? "the network" : file, options.seed);
  SetFirstTransitions(options, model);
  model.Check();
  if (source) {
    InContext(options.source_model, [&] { TakeLayers(source->network, options.drop_layers, model.network); });
    if (options.drop_layers == 0) model.transitions = source->transitions;
  }
  return model;
}

}  // namespace jebena
