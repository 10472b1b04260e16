#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "decoder/lattice_filter.h"
#include "decoder/word_times.h"
#include "hmm/alignment.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a line 'utterance first-frame frames word phone...' for each arc of word-aligned lattices of "
      "one path.\n"
      "Usage: nbest-to-prons [options] <model> <nbest-rspecifier> <output>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool per_phone = false;
    options.Add("print-lengths-per-phone", &per_phone, "Give the frames of each phone, with commas between");
    const auto args = options.Parse(3);
    const TransitionModel model = ReadTransitionModel(args[0]);

    Output output(args[2]);
    ForEachLattice(args[1], [&](const std::string& key, const CompactLattice& path) {
      const std::vector<int> alignment = ContentsOf(path).transitions;
      for (const TimedWord& word : WordsOfPath(path, true)) {
        const int begin = static_cast<int>(word.begin), length = static_cast<int>(word.end) - begin;
        std::string line_end;
        std::vector<int> lengths;
        for (const PhoneSegment& segment :
             SplitIntoPhones(model, std::span(alignment).subspan(begin, length)).segments) {
          line_end += fmt::format(" {}", segment.phone);
          lengths.push_back(segment.length);
        }
        if (!per_phone || lengths.empty()) lengths = {length};
        output.Write(fmt::format("{} {} {} {}{}\n", key, begin, Join(lengths, ","), word.word, line_end));
      }
    });
    output.Commit();
  });
}
