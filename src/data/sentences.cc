#include "data/sentences.h"

#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

// Writes replacement(i) for the character at each offset i.
template <class Replacement>
std::string Rewrite(const icu::UnicodeString& text, const Replacement& replacement) {
  icu::UnicodeString changed;
  for (int i = 0; i < text.length(); i = text.moveIndex32(i, 1)) {
    const UChar32 c = replacement(i);
    changed.append(u_isUWhiteSpace(c) != 0 ? UChar32{' '} : c);
  }
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* composer = icu::Normalizer2::getNFCInstance(status);
  JEBENA_CHECK(U_SUCCESS(status));
  std::string bytes;
  composer->normalize(changed, status).toUTF8String(bytes);
  return Join(SplitWords(bytes), " ");
}

bool IsLetterOrMark(UChar32 c) { return (U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_M_MASK)) != 0; }

}  // namespace

std::string TidyTranscript(const std::string& text) {
  const icu::UnicodeString wide = icu::UnicodeString::fromUTF8(text);
  return Rewrite(wide, [&](int i) { return wide.char32At(i); });
}

std::string SpokenForm(const std::string& sentence) {
  const icu::UnicodeString wide = icu::UnicodeString::fromUTF8(sentence).toLower(icu::Locale::getRoot());
  return Rewrite(wide, [&](int i) -> UChar32 {
    const UChar32 c = wide.char32At(i);
    const bool is_apostrophe = c == '\'' || c == U'\u2019';
    if (is_apostrophe && IsLetterOrMark(wide.char32At(i - 1)) && IsLetterOrMark(wide.char32At(i + 1)))
      return '\'';
    return u_ispunct(c) != 0 ? ' ' : c;
  });
}

}  // namespace jebena
