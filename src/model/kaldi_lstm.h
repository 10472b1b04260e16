// Kaldi writes an LSTM as a cycle of nodes. The engine has no cycles, and is given each as one op.
#pragma once

#include <set>

#include "model/network.h"
#include "ops/peephole_lstm.h"

namespace jebena {

struct KaldiLstm {
  Descriptor input;
  std::string output;
  std::set<std::string> nodes;  // All of the cycle, and the output.
  PeepholeLstm op;              // It refers to the components.
};

// Those of fast-lstmp-layer, lstmp-layer and their relatives, among the nodes given. Throws if one is made
// otherwise.
std::vector<KaldiLstm> FindKaldiLstms(Network& network, const std::vector<int>& nodes);

}  // namespace jebena
