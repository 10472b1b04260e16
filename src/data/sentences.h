// From written sentences to transcripts, in any script.
#pragma once

#include <string>
#include <vector>

namespace jebena {

// PlainText, with one space between words.
std::string TidyTranscript(const std::string& text);
// Also in the language's lower case, with spaces for punctuation that is no part of a word, and between the
// words of scripts that are written without any. Tags stay as they are.
std::string SpokenForm(const std::string& sentence, const std::string& language = "");
// Such as "tr", "tur" or "pt-BR".
bool IsLanguageCode(const std::string& code);
// Drops <s> and </s>.
std::string WithoutSentenceMarks(std::string sentence);
// A word such as <unk> or [noise], which is not said as it is spelled.
bool IsTag(const std::string& word);

// A word's characters, each with the accents that follow it: Unicode has no single character for many an
// accented letter. The vowel signs of Indic and similar scripts stand for themselves, and what is invisible,
// such as a joiner, for nothing.
std::vector<std::string> WholeLetters(const std::string& word);
// False for digits, punctuation, symbols and what is invisible.
bool IsOrdinaryLetter(const std::string& letter);
// In any script.
bool HasDigit(const std::string& word);
std::string WithoutAccents(const std::string& word);
std::string InCapitals(const std::string& word, const std::string& language);
// "U+025B+0301".
std::string CodePoints(const std::string& letter);
// Normal form D.
std::string DecomposeAccents(const std::string& text);

}  // namespace jebena
