#include "model/returnn.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "layers/config_line.h"

namespace jebena {
namespace {

using Json = nlohmann::json;

// The fields of an object, each of which must be taken.
class JsonFields {
 public:
  explicit JsonFields(Json object) : left_(std::move(object)) {
    if (!left_.is_object()) Fail("expected an object in braces, found {}", Excerpt(left_.dump()));
  }

  // Null if it is absent.
  Json Take(const std::string& key) {
    Json value = std::move(left_[key]);
    left_.erase(key);
    return value;
  }
  template <class T>
  T Take(const std::string& key, std::optional<T> otherwise) {
    const Json value = Take(key);
    if (value.is_null() && !otherwise) Fail("\"{}\" is missing", key);
    if (value.is_null()) return *otherwise;
    std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if constexpr (std::is_same_v<T, std::string>) {
      return text;
    } else if constexpr (std::is_same_v<T, bool>) {
      return InContext(key, [&] { return ParseBool(text); });
    } else {
      return InContext(key, [&] { return Parse<T>(text); });
    }
  }
  // Height, then width.
  std::pair<int, int> TakeShape(const std::string& key) {
    const Json value = Take(key);
    if (!value.is_array() || value.size() != 2) Fail("\"{}\" must be [height, width]", key);
    return InContext(key,
                     [&] { return std::pair(Parse<int>(value[0].dump()), Parse<int>(value[1].dump())); });
  }
  void RefuseLeftovers() const {
    if (!left_.empty()) Fail("the option {} is not supported", Excerpt(left_.begin().key()));
  }

 private:
  Json left_;
};

class NetworkTranslation {
 public:
  NetworkTranslation(Json layers, ReturnnConfig& config) : layers_(std::move(layers)), config_(config) {
    if (!layers_.is_object()) Fail("\"network\" must map names to layers");
    for (const auto& [name, layer] : layers_.items()) {
      const std::string kind = InContext("layer '" + name + "'", [&, &layer = layer] {
        return JsonFields(layer).Take<std::string>("class", {});
      });
      if (!std::set<std::string>{"source", "1Dto2D", "conv2", "mdlstm", "softmax"}.contains(kind))
        Fail("layer '{}': the class {} is not supported; these are: source, 1Dto2D, conv2, mdlstm, softmax",
             name, Excerpt(kind));
    }
    config_.xconfig = {"input name=input dim=1"};
    if (Translate("output") != kScores) Fail("the layer 'output' must have the class softmax");
    config_.xconfig.emplace_back("output name=output");
  }

 private:
  enum Shape { kImage, kFrames, kScores };

  // Adds the layers up to this one, which form a chain.
  Shape Translate(const std::string& name) {
    constexpr size_t kMostLayers = 1000;
    if (!layers_.contains(name)) Fail("the network has no layer {}", Excerpt(name));
    if (!visited_.insert(name).second) Fail("the layer '{}' depends on itself", name);
    if (visited_.size() > kMostLayers) Fail("the network has more than {} layers", kMostLayers);
    JsonFields fields(layers_[name]);
    const auto kind = fields.Take<std::string>("class", {});
    const Json from = fields.Take("from");
    // It joins the pixels and their sizes, which never part here.
    if (kind == "1Dto2D") return kImage;
    if (kind == "source" || !from.is_array() || from.size() != 1 || !from[0].is_string())
      Fail("layer '{}': \"from\" must list one layer, on the way from a 1Dto2D", name);
    const Shape input = Translate(from[0].get<std::string>());
    return InContext("layer '" + name + "'", [&] {
      if (input == kScores || (input == kFrames && kind != "softmax"))
        Fail("a {} cannot follow its input, which is no longer an image", kind);
      const std::string own = XconfigName(name);
      const auto dropout = fields.Take<double>("dropout", 0);
      if (kind == "conv2" && dropout != 0)
        config_.unused.push_back("the dropout of " + name + " (RETURNN's conv2 has none)");
      const Shape output = kind == "conv2"    ? AddConvolution(own, fields)
                           : kind == "mdlstm" ? AddMdlstm(own, dropout, fields)
                                              : AddSoftmax(dropout, fields);
      fields.RefuseLeftovers();
      return output;
    });
  }

  static std::string XconfigName(std::string name) {
    std::ranges::replace_if(
        name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
    return name.empty() || std::isalpha(name[0]) == 0 || name == "input" || name == "labels" ? "_" + name
                                                                                             : name;
  }

  Shape AddConvolution(const std::string& name, JsonFields& fields) {
    const auto [height, width] = fields.TakeShape("filter");
    const auto [pool_height, pool_width] = fields.TakeShape("pool_size");
    const auto activation = fields.Take<std::string>("activation", "tanh");
    if (!std::set<std::string>{"tanh", "relu", "sigmoid", "identity"}.contains(activation))
      Fail("the activation {} is none of tanh, relu, sigmoid and identity", Excerpt(activation));
    config_.xconfig.push_back(
        fmt::format("image-conv-layer name={} dim={} kernel={} height-kernel={} padding=0 height-padding=0 "
                    "pool={} height-pool={} activation={}",
                    name, fields.Take<int>("n_features", {}), width, height, pool_width, pool_height,
                    activation == "identity" ? "none" : activation));
    return kImage;
  }

  Shape AddMdlstm(const std::string& name, double dropout, JsonFields& fields) {
    config_.xconfig.push_back(fmt::format("mdlstm-layer name={} dim={} channel-dropout={} batch-norm={}",
                                          name, fields.Take<int>("n_out", {}), dropout,
                                          fields.Take<bool>("batch_norm", false)));
    const auto collapse = fields.Take<std::string>("collapse_output", "false");
    if (collapse == "false") return kImage;
    if (collapse != "true" && collapse != "sum")
      Fail("collapse_output can only sum, and is {}", Excerpt(collapse));
    return kFrames;
  }

  // A channel's mask is the same at every height, so it may come before a sum that was asked for earlier.
  Shape AddSoftmax(double dropout, JsonFields& fields) {
    if (const auto loss = fields.Take<std::string>("loss", "ce"); loss != "ctc")
      Fail("the loss {} is not supported; only ctc is", Excerpt(loss));
    if (!fields.Take("n_out").is_null())
      config_.unused.emplace_back("the n_out of output (the alphabet decides)");
    config_.xconfig.push_back(fmt::format("height-sum-layer name=labels-input channel-dropout={}", dropout));
    config_.xconfig.emplace_back("dense-layer name=labels dim=NLABEL");
    return kScores;
  }

  Json layers_;
  ReturnnConfig& config_;
  std::set<std::string> visited_;
};

// A list with a rate for each epoch, or an object, or a string that holds either as Python writes it.
std::string RatesByEpoch(const Json& rates) {
  std::string text = rates.is_string() ? rates.get<std::string>() : rates.dump();
  std::erase_if(text, [](char c) {
    return IsSpace(c) || std::string_view("{}[]\"'").find(c) != std::string_view::npos;
  });
  std::vector<std::string> entries = Split(text, ",");
  std::erase(entries, "");
  for (size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].find(':') == std::string::npos) entries[i] = fmt::format("{}:{}", i + 1, entries[i]);
  }
  return Join(entries, ",");
}

void TranslateOptions(JsonFields& fields, ReturnnConfig& config) {
  const auto add = [&](const char* name, const auto& value) {
    config.train_options.push_back(fmt::format("--{}={}", name, value));
  };
  if (const auto task = fields.Take<std::string>("task", "train"); task != "train")
    Fail("the task {} is not supported; only train is", Excerpt(task));
  const bool nadam = fields.Take<bool>("nadam", false), adam = fields.Take<bool>("adam", false);
  if (nadam && adam) Fail("choose one of \"adam\" and \"nadam\"");
  add("optimizer", nadam ? "nadam" : adam ? "adam" : "sgd");
  const Json rates = fields.Take("learning_rates");
  add("learning-rate",
      fields.Take<double>("learning_rate", rates.is_null() ? std::nullopt : std::optional(5e-4)));
  if (!rates.is_null()) add("rates-by-epoch", RatesByEpoch(rates));
  add("epochs", fields.Take<int>("num_epochs", {}));
  add("batch-size", fields.Take<int>("max_seqs", 10));
  add("batch-pixels", fields.Take<int>("batch_size", 600'000));
  if (const auto prefix = fields.Take<std::string>("model", ""); !prefix.empty()) add("model-prefix", prefix);
  add("save-interval", fields.Take<int>("save_interval", 1));
  // The recipe names the data and the device, and a run goes on from its checkpoints.
  for (const char* key : {"train", "dev", "eval", "num_inputs", "num_outputs", "device", "multiprocessing",
                          "cache_size", "batching", "update_batch_size", "update_on_device", "reinit",
                          "start_epoch", "log", "log_verbosity", "ctc_prior_file"}) {
    if (!fields.Take(key).is_null()) config.unused.emplace_back(key);
  }
  fields.RefuseLeftovers();
}

Json ParseJson(const std::string& text) {
  static constexpr int kDeepest = 32;
  const auto limit = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepest) Fail("it is nested more than {} deep", kDeepest);
    return true;
  };
  try {
    return Json::parse(text, limit, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    Fail("it is not JSON, the only kind of RETURNN config that is read: {}",
         SplitFirstWord(error.what()).second);
  }
}

}  // namespace

ReturnnConfig ReturnnConfig::Read(const std::string& file) {
  const std::string text = Join(ReadNetworkLines(file), "\n");
  return InContext(file, [&] {
    ReturnnConfig config;
    JsonFields fields(ParseJson(text));
    const NetworkTranslation network(fields.Take("network"), config);
    TranslateOptions(fields, config);
    return config;
  });
}

}  // namespace jebena
