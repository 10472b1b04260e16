#include "base/program.h"
#include "base/progress.h"
#include "letter_search/letter_decoder.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Finds the words in a letter-based model's scores: by beam search, or greedily without --lm and "
      "--lexicon.\n"
      "Usage: letter-decode [options] <model> <scores-rspecifier> <text-wspecifier>\n"
      " e.g.: letter-compute final.mdl data/test ark:- | letter-decode --lm=lm.binary final.mdl ark:- "
      "ark,t:-";
  return RunProgram(argc, argv, usage, [](Options& options) {
    LetterDecoderOptions decoder_options;
    int num_threads = 0;
    decoder_options.Register(options);
    options.Add("num-threads", &num_threads, "0 takes the free cores; the text does not depend on it");
    std::string text;
    options.Add("check-text", &text,
                "Refuse a lexicon or language model that lacks most words of these transcripts");
    const auto args = options.Parse(3);
    if (num_threads < 0) Fail("--num-threads must not be negative");

    const auto decoder = ReadLetterDecoder(args[0], decoder_options);
    const std::string& words = decoder_options.lexicon.empty() ? decoder_options.lm : decoder_options.lexicon;
    if (!text.empty())
      InContext(fmt::format("{} lacks the words of {}", words, text), [&] { decoder->CheckCovers(text); });
    const SearchWeights& weights = decoder->weights();
    Log("Using {}", decoder->description());
    if (!decoder->is_greedy()) {
      Log("The weights are --lm-weight={} --word-score={} --silence-score={}", weights.lm_weight,
          weights.word_score, weights.silence_score);
    }
    TableWriter<std::vector<std::string>> writer(args[2]);
    ThreadPool pool(num_threads);
    Progress progress("utterances");
    int64_t incomplete = 0;
    decoder->DecodeTable(args[1], {&weights, 1}, pool,
                         [&](const std::string& key, std::span<const Decoding> results) {
                           writer.Write(key, results[0].words);
                           LogVerbose(1, "{} scores {:.4f}", key, results[0].score);
                           incomplete += !results[0].complete;
                           progress.Advance();
                         });
    writer.Commit();
    if (incomplete > 0) {
      Warn("{} utterances ended within a word, which is left out; a wider --beam-threshold may find one",
           incomplete);
    }
    Log("Done {} utterances", progress.done());
  });
}
