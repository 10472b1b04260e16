// Kaldi's chain2 scripts keep an output and a denominator for each language. We train the one that they call
// "default", and no more.
#pragma once

#include "model/network.h"

namespace jebena {

constexpr const char* kChain2Output = "output-default";

inline std::string Chain2Denominator(const std::string& folder) { return folder + "/default.den.fst"; }
// Exchanges the names "output" and "output-default", and those of their cross-entropy branches.
void SwapChain2Outputs(Network& network);
// Reads a network, and swaps them.
Network ReadChain2Network(const std::string& file);
// Throws if the key of a minibatch names another language.
void CheckChain2Key(const std::string& key);

}  // namespace jebena
