// When two spellings are one word.
#pragma once

#include <string>

namespace jebena {

// Normal form C, in which a letter and its accents are one character wherever Unicode has one.
std::string ComposeAccents(std::string word);
// The same for words that differ only in case.
std::string FoldCase(std::string word);
// Composes accents, makes every kind of space a plain one, and drops the invisible marks that pasted text
// brings along: soft hyphens, word joiners, byte order marks and marks of direction. Not for paths.
std::string PlainText(std::string text);
bool IsUtf8Text(std::string_view text);

}  // namespace jebena
