#include "base/files.h"
#include "base/program.h"
#include "decoder/lattice_filter.h"
#include "decoder/word_times.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a line 'utterance 1 start duration word' for each word of word-aligned lattices of one path.\n"
      "Usage: nbest-to-ctm [options] <nbest-rspecifier> <ctm>\n"
      " e.g.: lattice-1best ark:lat ark:- | lattice-align-words word_boundary.int final.mdl ark:- ark:- | "
      "nbest-to-ctm ark:- -";
  return RunProgram(argc, argv, usage, [](Options& options) {
    CtmFormat format;
    bool with_silence = false;
    options.Add("frame-shift", &format.frame_shift, "Seconds per frame of the lattices");
    options.Add("precision", &format.time_digits, "Decimals of the times; short frames get more");
    options.Add("print-silence", &with_silence, "Write also the arcs without a word, as word 0");
    const auto args = options.Parse(2);
    if (format.frame_shift <= 0.01F) format.time_digits = std::max(format.time_digits, 3);
    if (format.frame_shift < 0.001F) format.time_digits = std::max(format.time_digits, 4);
    format.Check();

    Output output(args[1]);
    ForEachLattice(args[0], [&](const std::string& key, const CompactLattice& path) {
      output.Write(format.Lines(key, WordsOfPath(path, with_silence)));
    });
    output.Commit();
  });
}
