// Graphs from transition ids to words: HCLG for decoding, and one per transcript for training.
#pragma once

#include <vector>

#include "base/function_ref.h"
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
  // Logs each step, and keeps to LimitGraphMemory.
  Fst DecodingGraph(const Fst& grammar) const;
  // HCL: any run of the lexicon's words, for a grammar that is composed with it later. `back_off` is the
  // output that stands for no word.
  Fst LexiconGraph(int back_off) const;
  // Has no states if a word has no pronunciation.
  Fst TrainingGraph(const std::vector<int>& words) const;

 private:
  using StepReport = FunctionRef<void(const char* step, const Fst& result)>;

  Fst Pronunciations(const std::vector<int>& words) const;
  Fst FromPhones(Fst graph, StepReport report) const;

  const ContextDependency& tree_;
  const TransitionModel& model_;
  Fst lexicon_;  // Sorted by word.
  std::vector<int> disambig_;
  TransitionScales scales_;
};

// A file of numbers, such as phones/disambig.int; an empty name gives none.
std::vector<int> ReadLabelList(const std::string& name);
// An empty name writes nothing.
void WriteLabelList(const std::string& name, const std::vector<int>& labels);

}  // namespace jebena
