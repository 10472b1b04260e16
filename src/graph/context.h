// Composition with C, the transducer from phones in context to phones, without building C.
#pragma once

#include <vector>

#include "base/encoding.h"
#include "wfst/fst.h"

namespace jebena {

struct ContextFst {
  Fst fst;
  // What each input label stands for, as in Kaldi's ilabels files: {} for epsilon, {-d} for the
  // disambiguation symbol d, {0} for a phone whose right context has not come yet, and otherwise a window of
  // phones.
  std::vector<std::vector<int>> labels;
};

// The inputs of `fst` are phones and the symbols of `disambig`. A phone's window is read when its last right
// neighbour would have been.
ContextFst ExpandContext(const Fst& fst, int context_width, int central_position,
                         const std::vector<int>& disambig);

// The file of those labels.
struct ContextLabels {
  static ContextLabels Read(Reader& in);
  void Write(Writer& out) const;
  // The numbers of the labels that are neither epsilon nor a window.
  std::vector<int> Disambiguating() const;

  std::vector<std::vector<int>> labels;
};

inline bool IsPhoneWindow(const std::vector<int>& label) {
  return label.size() > 1 || (label.size() == 1 && label[0] > 0);
}

}  // namespace jebena
