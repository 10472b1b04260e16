#include "base/unicode.h"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <boost/locale/utf.hpp>

#include "base/error.h"

namespace jebena {
namespace {

bool IsAscii(const std::string& text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

std::string Composed(const icu::UnicodeString& text) {
  UErrorCode status = U_ZERO_ERROR;
  static const icu::Normalizer2* const kComposer = icu::Normalizer2::getNFCInstance(status);
  JEBENA_CHECK(kComposer != nullptr);
  std::string bytes;
  return kComposer->normalize(text, status).toUTF8String(bytes);
}

}  // namespace

std::string ComposeAccents(std::string word) {
  if (IsAscii(word)) return word;
  return Composed(icu::UnicodeString::fromUTF8(word));
}

std::string FoldCase(std::string word) {
  if (!IsAscii(word)) return Composed(icu::UnicodeString::fromUTF8(word).foldCase());
  for (char& c : word) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return word;
}

bool IsUtf8Text(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (const char* next = text.begin(); next != text.end();) {
    const utf::code_point c = utf::utf_traits<char>::decode(next, text.end());
    if (c == 0 || c == utf::illegal || c == utf::incomplete) return false;
  }
  return true;
}

std::string PlainText(std::string text) {
  constexpr UChar32 kSoftHyphen = 0xad, kZeroWidthSpace = 0x200b, kWordJoiner = 0x2060, kOrderMark = 0xfeff;
  if (IsAscii(text)) return text;
  const icu::UnicodeString wide = icu::UnicodeString::fromUTF8(text);
  icu::UnicodeString plain;
  for (int i = 0; i < wide.length(); i = wide.moveIndex32(i, 1)) {
    const UChar32 c = wide.char32At(i);
    if (c == kSoftHyphen || c == kWordJoiner || c == kOrderMark) continue;
    if (u_hasBinaryProperty(c, UCHAR_BIDI_CONTROL) != 0) continue;
    plain.append(u_isUWhiteSpace(c) != 0 || c == kZeroWidthSpace ? UChar32{' '} : c);
  }
  return Composed(plain);
}

}  // namespace jebena
