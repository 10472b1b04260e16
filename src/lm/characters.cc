#include "lm/characters.h"

#include <algorithm>

#include "base/text.h"

namespace jebena {

size_t FirstCharacterSize(std::string_view text) {
  size_t size = 1;
  while (size < text.size() && (text[size] & 0xc0) == 0x80) ++size;
  return size;
}

std::vector<std::string> Characters(std::string_view text) {
  std::vector<std::string> characters;
  while (!text.empty())
    text.remove_prefix(characters.emplace_back(text.substr(0, FirstCharacterSize(text))).size());
  return characters;
}

std::vector<std::string> CharactersAsWords(std::string_view text) {
  std::vector<std::string> words = Characters(Join(SplitWords(text), " "));
  std::ranges::replace(words, " ", "<space>");
  return words;
}

}  // namespace jebena
