// Graphs from transition ids to words: HCLG for decoding, and one per transcript for training.
#pragma once

#include <vector>

#include "base/options.h"
#include "hmm/transition_model.h"
#include "wfst/fst.h"

namespace jebena {

struct TransitionScales {
  float transition_scale;
  float self_loop_scale;

  void Register(Options& options);
};

class GraphCompiler {
 public:
  // `disambig` lists the lexicon's inputs that are not phones. The tree and the model must outlive this
  // object.
  GraphCompiler(const ContextDependency& tree, const TransitionModel& model, Fst lexicon,
                std::vector<int> disambig, TransitionScales scales);

  // The lexicon must have disambiguation symbols. Throws if no sentence of the grammar can be pronounced.
  Fst DecodingGraph(const Fst& grammar) const;
  // Has no states if a word has no pronunciation.
  Fst TrainingGraph(const std::vector<int>& words) const;

 private:
  Fst Pronunciations(const std::vector<int>& words) const;
  Fst FromPhones(Fst phones_to_words) const;

  const ContextDependency& tree_;
  const TransitionModel& model_;
  Fst lexicon_;  // Sorted by word.
  std::vector<int> disambig_;
  TransitionScales scales_;
};

// A file of numbers, such as phones/disambig.int; an empty name gives none.
std::vector<int> ReadLabelList(const std::string& name);

}  // namespace jebena
