#include <algorithm>

#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "data/imports.h"
#include "letter_search/text_errors.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Lists the utterances whose transcripts differ from what a model heard, the worst fit first.\n"
      "Usage: rank-transcripts [options] <data-dir> <hypothesis-rspecifier> <tsv>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(3);
    const KeyedLines origins = ReadOrigins(args[0]);
    const Transcripts hypotheses = ReadTranscripts(args[1]);
    std::vector<std::pair<double, std::string>> rows;
    for (const auto& [id, written] : ReadTranscripts("ark:" + args[0] + "/text")) {
      const std::vector<std::string>* found = FindTranscript(hypotheses, id);
      const std::vector<std::string> heard = found != nullptr ? *found : std::vector<std::string>();
      TextErrors errors;
      errors.Add(written, heard);
      const WordErrors& letters = errors.characters;
      if (letters.total() == 0) continue;
      // One misheard short word is weak evidence, so each utterance counts as this much longer.
      constexpr double kDoubt = 10;
      const double misfit = letters.total() / (letters.words + letters.insertions + kDoubt);
      rows.emplace_back(-misfit, TsvRow({id, fmt::format("{:.2f}", misfit), Join(written, " "),
                                         Join(heard, " "), origins.contains(id) ? origins.at(id) : ""}));
    }
    std::ranges::sort(rows);
    Output output(args[2]);
    output.Write("utterance\tmisfit\twritten\theard\torigin\n");
    for (const auto& row : rows) output.Write(row.second);
    output.Commit();
  });
}
