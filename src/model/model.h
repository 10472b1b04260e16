// The two kinds of nnet3 file: a raw network, and an acoustic model, which adds a transition model and
// priors.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hmm/transition_model.h"
#include "model/network.h"

namespace jebena {

struct NnetModel {
  // Reads either kind.
  static NnetModel Read(Reader& in);
  // Writes a raw network if there is no transition model.
  void Write(Writer& out) const;
  void Check() const;

  std::optional<TransitionModel> transitions;
  Network network;
  std::vector<float> priors;  // Chain models have none.
};

// The network of either kind of file.
Network ReadNetwork(const std::string& name);
// Refuses a raw network.
NnetModel ReadAcousticModel(const std::string& name);

// The text that nnet3-info and nnet3-am-info print.
std::string Describe(const Network& network);
std::string Describe(const NnetModel& model);

}  // namespace jebena
