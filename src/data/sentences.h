// From written sentences to transcripts, in any script.
#pragma once

#include <string>
#include <vector>

namespace jebena {

// PlainText, with one space between words.
std::string TidyTranscript(const std::string& text);
// Also lower case, and with spaces for punctuation, but for an apostrophe between letters.
std::string SpokenForm(const std::string& sentence);
// A word such as <unk> or [noise], which is not said as it is spelled.
bool IsTag(const std::string& word);
// SpokenForm, but tags stay as they are.
std::string SpokenFormWithTags(const std::string& sentence);

// A word's characters, each with the accents that follow it: Unicode has no single character for many an
// accented letter. The vowel signs of Indic and similar scripts stand for themselves.
std::vector<std::string> WholeLetters(const std::string& word);
// False for digits, punctuation, symbols and what is invisible.
bool IsOrdinaryLetter(const std::string& letter);
// "U+025B+0301".
std::string CodePoints(const std::string& letter);
// Normal form D.
std::string DecomposeAccents(const std::string& text);

}  // namespace jebena
