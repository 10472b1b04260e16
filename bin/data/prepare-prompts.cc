#include "base/program.h"
#include "data/prompts.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes the training and test data directories of Asterisk's English prompts.\n"
      "Usage: prepare-prompts <core-sounds-en.txt> <audio-folder> <train-dir> <test-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(4);
    const PromptSets sets = ReadPrompts(args[0], args[1]);
    sets.train.Write(args[2]);
    sets.test.Write(args[3]);
    fmt::print("{} has {} utterances and {} has {}; left out: {} without words, {} without audio\n", args[2],
               sets.train.size(), args[3], sets.test.size(), sets.without_words, sets.without_audio);
  });
}
