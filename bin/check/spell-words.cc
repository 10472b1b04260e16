#include "base/files.h"
#include "base/lines.h"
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
    std::string lm, more_text;
    bool letters = false;
    options.Add("lm", &lm, "Also spell the words of this ARPA file, if the transcripts have their letters");
    options.Add("more-text", &more_text,
                "The same for the words or word pieces of this text, which has no ids");
    options.Add("letters", &letters,
                "Add each letter as a piece, with and without the mark that continues a word");
    const auto args = options.Parse(2);
    IdSet spoken;
    for (const auto& [id, text] : ReadKeyedLines(args[0], DataFile::kTranscript)) {
      for (const std::string& word : SplitWords(text)) spoken.insert(word);
    }
    if (spoken.empty()) Fail("{} has no words", args[0]);
    IdSet more = lm.empty() ? IdSet() : WordsOfArpa(lm);
    if (!more_text.empty()) {
      ForEachLineOfWords(more_text, [&](const std::string& line) {
        for (const std::string& word : SplitWords(line)) more.insert(word);
      });
    }
    if (letters) more.merge(LettersAsPieces(spoken));
    const Dictionary dictionary = SpellWords(spoken, more);
    Output output(args[1]);
    for (const auto& [word, spellings] : dictionary)
      output.Write(word + " " + spellings.begin()->first + "\n");
    output.Commit();
    int64_t unspelled = 0;
    for (const std::string& word : more) unspelled += !dictionary.contains(word);
    if (unspelled > 0)
      Warn("{} words of {} are tags or have letters that the transcripts lack, and are left out", unspelled,
           lm.empty() ? more_text : lm);
  });
}
