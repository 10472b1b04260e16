#include "data/sentences.h"

#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/uscript.h>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"

namespace jebena {
namespace {

std::string Utf8Of(const icu::UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

bool IsLetterOrMark(UChar32 c) { return (U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_M_MASK)) != 0; }

}  // namespace

std::string TidyTranscript(const std::string& text) { return Join(SplitWords(PlainText(text)), " "); }

std::string SpokenForm(const std::string& sentence) {
  const icu::UnicodeString wide = icu::UnicodeString::fromUTF8(sentence).toLower(icu::Locale::getRoot());
  icu::UnicodeString spoken;
  for (int i = 0; i < wide.length(); i = wide.moveIndex32(i, 1)) {
    const UChar32 c = wide.char32At(i);
    const bool is_apostrophe = c == '\'' || c == U'\u2019';
    const bool in_word = IsLetterOrMark(wide.char32At(i - 1)) && IsLetterOrMark(wide.char32At(i + 1));
    spoken.append(is_apostrophe && in_word ? UChar32{'\''} : u_ispunct(c) != 0 ? UChar32{' '} : c);
  }
  return TidyTranscript(Utf8Of(spoken));
}

bool IsTag(const std::string& word) {
  return word.size() > 2 &&
         ((word.front() == '<' && word.back() == '>') || (word.front() == '[' && word.back() == ']'));
}

std::string SpokenFormWithTags(const std::string& sentence) {
  std::string spoken;
  for (const std::string& word : SplitWords(PlainText(sentence)))
    spoken += (IsTag(word) ? word : SpokenForm(word)) + " ";
  return TidyTranscript(spoken);
}

std::vector<std::string> WholeLetters(const std::string& word) {
  const icu::UnicodeString wide = icu::UnicodeString::fromUTF8(word);
  std::vector<std::string> letters;
  for (int i = 0; i < wide.length(); i = wide.moveIndex32(i, 1)) {
    const UChar32 c = wide.char32At(i);
    // Accents belong to no script, and take that of their letter.
    if (letters.empty() || u_getIntPropertyValue(c, UCHAR_SCRIPT) != USCRIPT_INHERITED)
      letters.emplace_back();
    letters.back() += Utf8Of(icu::UnicodeString(c));
  }
  return letters;
}

bool IsOrdinaryLetter(const std::string& letter) {
  return IsLetterOrMark(icu::UnicodeString::fromUTF8(letter).char32At(0));
}

std::string CodePoints(const std::string& letter) {
  const icu::UnicodeString wide = icu::UnicodeString::fromUTF8(letter);
  std::string codes = "U";
  for (int i = 0; i < wide.length(); i = wide.moveIndex32(i, 1))
    codes += fmt::format("+{:04X}", wide.char32At(i));
  return codes;
}

std::string DecomposeAccents(const std::string& text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* decomposer = icu::Normalizer2::getNFDInstance(status);
  JEBENA_CHECK(U_SUCCESS(status));
  return Utf8Of(decomposer->normalize(icu::UnicodeString::fromUTF8(text), status));
}

}  // namespace jebena
