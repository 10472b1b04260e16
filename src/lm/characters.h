// Text as a sequence of Unicode's characters.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jebena {

// In bytes of UTF-8. The text must not be empty.
size_t FirstCharacterSize(std::string_view text);
std::vector<std::string> Characters(std::string_view text);
// The words of a character model: the characters, with "<space>" between the text's words.
std::vector<std::string> CharactersAsWords(std::string_view text);

}  // namespace jebena
