// Graphs from transition ids to words: HCLG for decoding, and one per transcript for training.
#pragma once

#include <vector>

#include "base/function_ref.h"
#include "base/log.h"
#include "base/options.h"
#include "hmm/transition_model.h"
#include "table/table.h"
#include "wfst/fst_io.h"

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
  // The same for a grammar of one utterance. The lexicon must have disambiguation symbols.
  Fst TrainingGraph(const Fst& grammar) const;
  // Without the lexicon: each word as its phones, with an optional pause before and after each.
  Fst TrainingGraph(const std::vector<int>& words, const std::vector<std::vector<int>>& phones,
                    int pause) const;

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

// Everything that the programs compile-train-graphs* share.
struct TrainingGraphOptions {
  void Register(Options& options);

  // The aligners add the transition probabilities, which change as the model is trained.
  TransitionScales scales = {0, 0};
  std::string disambig;
};

template <class Input, class Compile>
void WriteTrainingGraphs(const std::string& rspecifier, const std::string& wspecifier,
                         const Compile& compile) {
  TableWriter<Fst> writer(wspecifier);
  int done = 0, failed = 0;
  for (const Entry<Input>& entry : SequentialReader<Input>(rspecifier)) {
    const Fst graph = InContext(entry.key, [&] { return compile(entry); });
    const bool has_path = graph.start != kNoState;
    has_path ? writer.Write(entry.key, graph)
             : Warn("Utterance {} has a word that the lexicon cannot pronounce", entry.key);
    ++(has_path ? done : failed);
  }
  Log("compile-train-graphs: succeeded for {} graphs, failed for {}", done, failed);
  if (done == 0) Fail("no graph was made from {}", rspecifier);
  writer.Commit();
}

// A file of numbers, such as phones/disambig.int; an empty name gives none.
std::vector<int> ReadLabelList(const std::string& name);
// An empty name writes nothing.
void WriteLabelList(const std::string& name, const std::vector<int>& labels);

}  // namespace jebena
