#include "base/program.h"
#include "base/progress.h"
#include "decoder/aligner.h"
#include "gmm/gmm_scorer.h"
#include "hmm/transition_costs.h"
#include "table/table.h"
#include "wfst/fst_io.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Aligns features to their training graphs with a GMM model.\n"
      "Usage: gmm-align-compiled [options] <model> <graphs-rspecifier> <features-rspecifier> "
      "<alignments-wspecifier> [<scores-wspecifier>]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    AlignOptions search;
    float transition_scale = 1, self_loop_scale = 1;
    std::string frame_scores;
    search.Register(options);
    options.Add("transition-scale", &transition_scale,
                "The weight of the choice among the ways out of a state");
    options.Add("self-loop-scale", &self_loop_scale, "The weight of the choice between staying and leaving");
    options.Add("write-per-frame-acoustic-loglikes", &frame_scores,
                "A wspecifier for the score of each frame");
    const auto args = options.Parse(4, 5);

    const auto model = ReadObject<GmmModel>(args[0]);
    RandomAccessReader<Matrix> features_reader(args[2]);
    TableWriter<std::vector<int>> writer(args[3]);
    TableWriter<float> score_writer(args[4]);
    TableWriter<std::vector<float>> frame_score_writer(frame_scores);
    GmmScorer scorer(model);
    Progress progress("utterances");
    std::vector<std::string> lost, featureless;
    int64_t retried = 0, frames = 0;
    double total = 0;
    for (Entry<Fst>& entry : SequentialReader<Fst>(args[1])) {
      const Matrix* features = features_reader.Find(entry.key);
      const auto alignment = InContext(entry.key, [&]() -> std::optional<Alignment> {
        if (!features || features->empty()) return std::nullopt;
        scorer.SetFeatures(*features);
        AddTransitionCosts(model.transitions, transition_scale, self_loop_scale, entry.value);
        return Align(std::move(entry.value), model.transitions, scorer, search);
      });
      if (!alignment) {
        (features ? lost : featureless).push_back(entry.key);
        continue;
      }
      writer.Write(entry.key, alignment->transitions);
      const double score = search.acoustic_scale * alignment->log_likelihood - alignment->graph_cost;
      score_writer.Write(entry.key, static_cast<float>(score));
      frame_score_writer.Write(entry.key, alignment->frame_log_likelihoods);
      total += score / search.acoustic_scale;
      frames += features->rows();
      retried += alignment->retried;
      progress.Advance();
    }
    WarnOfUtterances("have no features", featureless);
    WarnOfUtterances("did not align within the beams", lost);
    const int64_t failed = std::ssize(lost) + std::ssize(featureless);
    Log("Done {}, errors on {}", progress.done(), failed);
    if (progress.done() == 0) Fail("no utterance was aligned");
    Log("Retried {} out of {} utterances.", retried, progress.done() + failed);
    Log("Overall log-likelihood per frame is {:.6g} over {} frames.", total / frames, frames);
    writer.Commit();
    score_writer.Commit();
    frame_score_writer.Commit();
  });
}
