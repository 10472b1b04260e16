#include "letters/line_order.h"

#include <unicode/ubidi.h>
#include <unicode/unistr.h>

#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

constexpr const char* kOrderNames[] = {"none", "ltr", "rtl"};

// Unicode's bidirectional algorithm goes from reading order to left-to-right order, and as nearly as possible
// back.
icu::UnicodeString Reordered(const icu::UnicodeString& text, LineOrder order) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUBiDiPointer bidi(ubidi_open());
  ubidi_setPara(bidi.getAlias(), text.getBuffer(), text.length(), order == LineOrder::kRightToLeft ? 1 : 0,
                nullptr, &status);
  std::u16string result(text.length(), 0);
  ubidi_writeReordered(bidi.getAlias(), result.data(), text.length(), UBIDI_KEEP_BASE_COMBINING, &status);
  JEBENA_CHECK(U_SUCCESS(status));
  return {result.data(), text.length()};
}

icu::UnicodeString FromItsBeginning(const icu::UnicodeString& text, LineOrder order) {
  if (order != LineOrder::kRightToLeft) return text;
  UErrorCode status = U_ZERO_ERROR;
  std::u16string result(text.length(), 0);
  ubidi_writeReverse(text.getBuffer(), text.length(), result.data(), text.length(), UBIDI_KEEP_BASE_COMBINING,
                     &status);
  JEBENA_CHECK(U_SUCCESS(status));
  return {result.data(), text.length()};
}

icu::UnicodeString LineOf(const std::vector<std::string>& words) {
  return icu::UnicodeString::fromUTF8(Join(words, " "));
}

std::vector<std::string> WordsOfLine(const icu::UnicodeString& line) {
  std::string bytes;
  return SplitWords(line.toUTF8String(bytes));
}

}  // namespace

// Latin has two cases, so a little of it brings many letters.
LineOrder LineOrderOf(const std::vector<std::string>& tokens) {
  int leftwards = 0, rightwards = 0;
  for (const std::string& token : tokens) {
    const icu::UnicodeString wide = icu::UnicodeString::fromUTF8(token);
    const UBiDiDirection direction = ubidi_getBaseDirection(wide.getBuffer(), wide.length());
    leftwards += direction == UBIDI_RTL;
    rightwards += direction == UBIDI_LTR;
  }
  return leftwards == 0                ? LineOrder::kAsLabelled
         : 3 * leftwards >= rightwards ? LineOrder::kRightToLeft
                                       : LineOrder::kLeftToRight;
}

const char* NameOf(LineOrder order) { return kOrderNames[static_cast<int>(order)]; }

LineOrder LineOrderNamed(const std::string& name) {
  for (const LineOrder order : {LineOrder::kAsLabelled, LineOrder::kLeftToRight, LineOrder::kRightToLeft}) {
    if (name == NameOf(order)) return order;
  }
  Fail("the direction must be ltr, rtl or none, not {}", Excerpt(name));
}

std::vector<std::string> InScanOrder(const std::vector<std::string>& words, LineOrder order) {
  if (order == LineOrder::kAsLabelled || words.empty()) return words;
  return WordsOfLine(FromItsBeginning(Reordered(LineOf(words), order), order));
}

std::vector<std::string> InReadingOrder(const std::vector<std::string>& words, LineOrder order) {
  if (order == LineOrder::kAsLabelled || words.empty()) return words;
  return WordsOfLine(Reordered(FromItsBeginning(LineOf(words), order), order));
}

}  // namespace jebena
