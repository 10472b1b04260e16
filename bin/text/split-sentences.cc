#include "base/files.h"
#include "base/program.h"
#include "data/prose.h"
#include "data/sentences.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a sentence on each line, for a language model, from prose or lists as people have them.\n"
      "Usage: split-sentences [options] <text> <text-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool spoken_form = false;
    std::string language;
    options.Add("spoken-form", &spoken_form, "Write lower case, without punctuation");
    options.Add("language", &language, "A code such as tr, for that lower case");
    const auto args = options.Parse(2);
    Output output(args[1]);
    int64_t count = 0;
    ForEachSentence(args[0], [&](const std::string& written) {
      const std::string plain = WithoutSentenceMarks(written);
      const std::string sentence = spoken_form ? SpokenForm(plain, language) : TidyTranscript(plain);
      if (sentence.empty()) return;
      output.Write(sentence + "\n");
      ++count;
    });
    if (count == 0) Fail("{} has no words", args[0]);
    output.Commit();
  });
}
