#include "data/prose.h"

#include <unicode/brkiter.h>
#include <unicode/locid.h>
#include <unicode/uchar.h>

#include <memory>

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/unicode.h"

namespace jebena {
namespace {

UChar32 FirstLetter(const icu::UnicodeString& text) {
  for (int i = 0; i < text.length(); i = text.moveIndex32(i, 1)) {
    if (u_isalpha(text.char32At(i)) != 0) return text.char32At(i);
  }
  return 0;
}

}  // namespace

void ForEachSentence(const std::string& file, FunctionRef<void(const std::string&)> use) {
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<icu::BreakIterator> ends(
      icu::BreakIterator::createSentenceInstance(icu::Locale::getRoot(), status));
  JEBENA_CHECK(ends != nullptr);
  icu::UnicodeString passage;
  const auto finish = [&] {
    ends->setText(passage);
    for (int begin = 0, end = 0; (end = ends->next()) != icu::BreakIterator::DONE; begin = end) {
      std::string sentence;
      use(std::string(Trim(passage.tempSubStringBetween(begin, end).toUTF8String(sentence))));
    }
    passage.remove();
  };
  ForEachUntrimmedLine(file, [&](const std::string& bytes, int64_t) {
    const auto line = icu::UnicodeString::fromUTF8(std::string(Trim(PlainText(bytes))));
    const bool is_open = u_isupper(FirstLetter(passage)) != 0 &&
                         u_hasBinaryProperty(passage.char32At(passage.length() - 1), UCHAR_S_TERM) == 0;
    if (is_open && u_islower(FirstLetter(line)) != 0) {
      passage.append(u' ');
    } else {
      finish();
    }
    passage.append(line);
  });
  finish();
}

}  // namespace jebena
