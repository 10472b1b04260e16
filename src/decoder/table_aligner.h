// Everything that the programs *-align-compiled share.
#pragma once

#include "base/progress.h"
#include "decoder/aligner.h"
#include "table/table.h"

namespace jebena {

struct TableAlignerOptions {
  void Register(Options& options);

  AlignOptions search = {};
  float transition_scale = 1, self_loop_scale = 1;
  std::string frame_scores = {};
};

class TableAligner {
 public:
  // The model must outlive it. The last wspecifier may be empty.
  TableAligner(const TableAlignerOptions& options, const TransitionModel& model,
               const std::string& alignments, const std::string& scores);

  // `graph` is without transition probabilities.
  void Add(const std::string& key, Fst graph, FrameScorer& scorer);
  // For an utterance that lacks what `what` names.
  void Miss(const std::string& key, const char* what);
  // Logs the counts and commits the outputs. Throws if none was aligned.
  void Finish();

 private:
  TableAlignerOptions options_;
  const TransitionModel& model_;
  TableWriter<std::vector<int>> alignments_;
  TableWriter<float> scores_;
  TableWriter<std::vector<float>> frame_scores_;
  Progress progress_{"utterances"};
  std::vector<std::string> lost_, missed_;
  std::string missing_;
  int64_t retried_ = 0, frames_ = 0;
  double total_ = 0;
};

}  // namespace jebena
