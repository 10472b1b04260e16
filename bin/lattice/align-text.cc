#include <algorithm>

#include "base/program.h"
#include "decoder/word_errors.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Aligns transcripts word by word, as lines such as 'key a a ; b <eps> ; c d'.\n"
      "Usage: align-text [options] <reference-rspecifier> <hypothesis-rspecifier> <alignment-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string gap = "<eps>", separator = ";";
    options.Add("special-symbol", &gap, "What stands opposite an inserted or deleted word");
    options.Add("separator", &separator, "What stands between pairs");
    const auto args = options.Parse(3);

    const Transcripts hypotheses = ReadTranscripts(args[1]);
    TableWriter<std::vector<std::string>> writer(args[2]);
    int done = 0, failed = 0;
    for (const auto& [key, reference] : ReadTranscripts(args[0])) {
      const std::vector<std::string>* hypothesis = FindTranscript(hypotheses, key);
      if (!hypothesis) {
        Warn("{} has no entry for {}", args[1], key);
        ++failed;
        continue;
      }
      if (std::ranges::count(reference, gap) + std::ranges::count(*hypothesis, gap) > 0)
        Fail("utterance {} has the word {}; choose another --special-symbol", key, gap);
      std::string line;
      AlignTexts(reference, *hypothesis, gap, [&](const std::string& said, const std::string& heard) {
        if (!line.empty()) line.append(" ").append(separator).append(" ");
        line.append(said).append(" ").append(heard);
      });
      writer.Write(key, line.empty() ? std::vector<std::string>() : std::vector{std::move(line)});
      ++done;
    }
    Log("Done {} sentences, failed for {}", done, failed);
    if (done == 0) Fail("{} and {} have no utterance in common", args[0], args[1]);
    writer.Commit();
  });
}
