#include "base/files.h"
#include "base/program.h"
#include "letter_search/tuning.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Chooses letter-decode's --lm-weight and --word-score on a dev set, and writes them as a file for "
      "--config.\n"
      "Usage: letter-tune [options] <model> <scores-rspecifier> <text-rspecifier> <weights> [<trials>]\n"
      " e.g.: letter-tune --lm=lm.binary final.mdl ark:scores.ark ark:data/dev/text weights.conf\n"
      "The scores are read several times. <trials> lists all that was tried, best first.";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LetterDecoderOptions decoder_options;
    TuningOptions tuning_options;
    int num_threads = 0;
    decoder_options.Register(options);
    tuning_options.Register(options);
    options.Add("num-threads", &num_threads, "0 takes the free cores; the result does not depend on it");
    const auto args = options.Parse(4, 5);
    if (num_threads < 0) Fail("--num-threads must not be negative");
    if (args[1].ends_with(":-")) Fail("the scores are read several times, so store them in a file");

    const auto decoder = ReadLetterDecoder(args[0], decoder_options);
    Log("Using {}", decoder->description());
    ThreadPool pool(num_threads);
    const auto trials = TuneWeights(*decoder, args[1], ReadTranscripts(args[2]), tuning_options, pool);
    std::string lines;
    for (const auto& [weights, errors] : trials) {
      lines += fmt::format("--lm-weight={} --word-score={} {} {}\n", weights.lm_weight, weights.word_score,
                           errors.WordLine(), errors.CharacterLine());
    }
    if (!args[4].empty()) WriteFile(args[4], lines);
    const SearchWeights& best = trials[0].weights;
    WriteFile(args[3], fmt::format("--lm-weight={}\n--word-score={}\n--silence-score={}\n", best.lm_weight,
                                   best.word_score, best.silence_score));
  });
}
