// The encoder of a pretrained speech model, as a network of our own layers.
#pragma once

#include "hub/weights.h"
#include "model/network.h"

namespace jebena {

struct PretrainedEncoder {
  struct Layer {
    std::string kind, name, options = {};  // Its line of xconfig.
    // Where the model's files have each parameter, by our name for it. A layer's only one has no name.
    std::map<std::string, std::string> tensors = {};
    bool lacks_bias = false;      // The files have none, so ours is zero.
    bool reads_waveform = false;  // Such a layer is never trained: a few hours would only spoil it.
    // 0 for the layers before the transformer's first block, and n for block n and anything behind the last.
    int depth = 0;
  };

  // Throws unless it is one that is supported. That needs no download of weights.
  static std::string TypeOf(ModelFiles& files);
  // The settings of its features, which transformers 5 may save within those of a processor.
  static Json Preprocessor(FunctionRef<Json(const std::string& file)> read, bool has_own_file);
  // Reads config.json and preprocessor_config.json, and refuses what it does not support. Tensors that have
  // no effect on a result are dropped.
  static PretrainedEncoder Describe(ModelFiles& files, Weights& weights);

  int blocks() const { return layers.back().depth; }
  // From the input up to that depth, with no output. Layers up to the depth `frozen` get no gradient, and
  // behind those a share of the frames is masked, if any blocks are left to make up for that.
  std::vector<std::string> Xconfig(int depth, int frozen = -1, float mask_share = 0) const;
  // Sets the parameters of those of its layers that the network has.
  void Load(Weights& weights, Network& network) const;
  // Its output is that of the depth.
  Network Build(Weights& weights, int depth, int frozen = -1) const;
  // Null if the component is not one of its own.
  const Layer* LayerOf(const Component& component) const;

  std::string type;    // Such as "whisper".
  std::string prefix;  // Of its tensors' names.
  int sample_rate = 16000;
  int mel_filters = 0;     // 0 if it reads the samples,
  bool normalize = false;  // which may be given mean 0 and variance 1.
  int dim = 0;
  int frame_samples = 0;  // From one output to the next.
  int most_frames = 0;    // 0 for no limit.
  double rough_size = 0;  // In parameters.
  std::vector<Layer> layers = {};
};

}  // namespace jebena
