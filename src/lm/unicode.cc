#include "lm/unicode.h"

#include <algorithm>
#include <boost/locale/conversion.hpp>
#include <boost/locale/generator.hpp>

namespace jebena {
namespace {

bool IsAscii(const std::string& word) {
  return std::ranges::all_of(word, [](unsigned char c) { return c < 0x80; });
}

// Boost makes it from ICU's tables, whatever locales the system has.
const std::locale& UnicodeLocale() {
  static const std::locale locale = boost::locale::generator().generate("en_US.UTF-8");
  return locale;
}

}  // namespace

std::string ComposeAccents(std::string word) {
  if (IsAscii(word)) return word;
  return boost::locale::normalize(word, boost::locale::norm_nfc, UnicodeLocale());
}

std::string FoldCase(std::string word) {
  if (!IsAscii(word)) return ComposeAccents(boost::locale::fold_case(word, UnicodeLocale()));
  for (char& c : word) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return word;
}

}  // namespace jebena
