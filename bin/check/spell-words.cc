#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "check/check.h"
#include "data/dictionary.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes a dictionary in which each word of some transcripts is pronounced as its letters.\n"
      "Usage: spell-words [options] <text> <dictionary>\n"
      "The text is a data directory's, with ids. A tag such as [noise] gets the phone SPN.";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string lm;
    options.Add("lm", &lm, "Also spell the words of this ARPA file, if the transcripts have their letters");
    const auto args = options.Parse(2);
    IdSet spoken;
    for (const auto& [id, text] : ReadKeyedLines(args[0], DataFile::kTranscript)) {
      for (const std::string& word : SplitWords(text)) spoken.insert(word);
    }
    if (spoken.empty()) Fail("{} has no words", args[0]);
    const IdSet more = lm.empty() ? IdSet() : WordsOfArpa(lm);
    const Dictionary dictionary = SpellWords(spoken, more);
    Output output(args[1]);
    for (const auto& [word, spellings] : dictionary)
      output.Write(word + " " + spellings.begin()->first + "\n");
    output.Commit();
    int64_t unspelled = 0;
    for (const std::string& word : more) unspelled += !dictionary.contains(word);
    if (unspelled > 0)
      Warn("{} words of {} are tags or have letters that the transcripts lack, and are left out", unspelled,
           lm);
  });
}
