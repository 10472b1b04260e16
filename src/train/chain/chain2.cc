#include "train/chain/chain2.h"

#include "model/model.h"

namespace jebena {

void SwapChain2Outputs(Network& network) {
  for (Node& node : network.nodes) {
    for (const std::string branch : {"", "-xent"}) {
      const std::string plain = "output" + branch, own = kChain2Output + branch;
      if (node.kind == Node::kOutput && (node.name == plain || node.name == own))
        node.name = node.name == own ? plain : own;
    }
  }
}

Network ReadChain2Network(const std::string& file) {
  Network network = ReadNetwork(file);
  if (network.DimOf(Node::kOutput, kChain2Output) < 0)
    Fail("{} has no output node '{}'", file, kChain2Output);
  SwapChain2Outputs(network);
  return network;
}

void CheckChain2Key(const std::string& key) {
  if (key.find("lang=") != std::string::npos && !key.ends_with("lang=default"))
    Fail("the minibatch '{}' is of another language than 'default'; multilingual training is not supported",
         key);
}

}  // namespace jebena
