#include "decoder/table_aligner.h"

#include "base/log.h"
#include "hmm/transition_costs.h"

namespace jebena {

void TableAlignerOptions::Register(Options& options) {
  search.Register(options);
  options.Add("transition-scale", &transition_scale,
              "The weight of the choice among the ways out of a state");
  options.Add("self-loop-scale", &self_loop_scale, "The weight of the choice between staying and leaving");
  options.Add("write-per-frame-acoustic-loglikes", &frame_scores, "A wspecifier for the score of each frame");
}

TableAligner::TableAligner(const TableAlignerOptions& options, const TransitionModel& model,
                           const std::string& alignments, const std::string& scores)
    : options_(options),
      model_(model),
      alignments_(alignments),
      scores_(scores),
      frame_scores_(options.frame_scores) {}

void TableAligner::Add(const std::string& key, Fst graph, FrameScorer& scorer) {
  const auto alignment = InContext(key, [&]() -> std::optional<Alignment> {
    if (scorer.num_frames() == 0) return std::nullopt;
    AddTransitionCosts(model_, options_.transition_scale, options_.self_loop_scale, graph);
    return Align(std::move(graph), model_, scorer, options_.search);
  });
  if (!alignment) return lost_.push_back(key);
  alignments_.Write(key, alignment->transitions);
  const double score = options_.search.acoustic_scale * alignment->log_likelihood - alignment->graph_cost;
  scores_.Write(key, static_cast<float>(score));
  frame_scores_.Write(key, alignment->frame_log_likelihoods);
  total_ += score / options_.search.acoustic_scale;
  frames_ += scorer.num_frames();
  retried_ += alignment->retried ? 1 : 0;
  progress_.Advance();
}

void TableAligner::Miss(const std::string& key, const char* what) {
  missed_.push_back(key);
  missing_ = what;
}

void TableAligner::Finish() {
  WarnOfUtterances("have no " + missing_, missed_);
  WarnOfUtterances("did not align within the beams", lost_);
  const int64_t failed = std::ssize(lost_) + std::ssize(missed_);
  Log("Done {}, errors on {}", progress_.done(), failed);
  if (progress_.done() == 0) Fail("no utterance was aligned");
  Log("Retried {} out of {} utterances.", retried_, progress_.done() + failed);
  Log("Overall log-likelihood per frame is {:.6g} over {} frames.", total_ / static_cast<double>(frames_),
      frames_);
  alignments_.Commit();
  scores_.Commit();
  frame_scores_.Commit();
}

}  // namespace jebena
