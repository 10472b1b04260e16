// A phone's name may end in its place in a word: it Begins or Ends the word, is Inside it, or is Single.
#pragma once

#include <string>

namespace jebena {

constexpr const char* PlaceSuffix(bool is_first, bool is_last) {
  return is_first ? (is_last ? "_S" : "_B") : (is_last ? "_E" : "_I");
}

// "a" of "a_B".
inline std::string PlainPhone(std::string name) {
  for (const char* place : {"_B", "_I", "_E", "_S"}) {
    if (name.ends_with(place)) return name.substr(0, name.size() - 2);
  }
  return name;
}

}  // namespace jebena
