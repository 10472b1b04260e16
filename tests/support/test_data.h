// The small files that are committed under tests/data, and a way to make DeepSpeech scorers of them.
#pragma once

#include <cmath>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "base/encoding.h"

namespace jebena {

std::string TestData(const std::string& relative);

// The bytes of a KenLM binary, then the settings, then a tree of the spellings as an aligned FST.
inline std::string PackageScorer(const std::string& kenlm, double alpha, double beta,
                                 const std::vector<std::vector<int>>& spellings) {
  std::vector<std::map<int, int>> children(1);
  for (const std::vector<int>& spelling : spellings) {
    int node = 0;
    for (const int label : spelling) {
      node = children[node].emplace(label + 1, children.size()).first->second;
      if (node == children.size()) children.emplace_back();
    }
  }
  std::stringbuf bytes;
  Writer out(&bytes, true);
  const auto align = [&] { out.Bytes(std::string(-bytes.str().size() % 16, '\0')); };
  out.Bytes(kenlm).Bytes("EIRT").Raw(6).Raw(false).Raw(alpha).Raw(beta);
  out.Raw(0x7eb2fdd6).Raw(5).Bytes("const").Raw(8).Bytes("standard").Raw(1).Raw(4).Raw<int64_t>(0);
  out.Raw<int64_t>(0).Raw(children.size()).Raw(children.size() - 1);
  align();
  for (int first_arc = 0; const auto& arcs : children) {
    out.Raw(arcs.empty() ? 0 : HUGE_VALF).Raw(first_arc).Raw<int>(arcs.size()).Raw(0).Raw(0);
    first_arc += static_cast<int>(arcs.size());
  }
  align();
  for (const auto& arcs : children) {
    for (const auto& [label, next] : arcs) out.Raw(label).Raw(label).Raw(0.0F).Raw(next);
  }
  return bytes.str();
}

}  // namespace jebena
