#include "data/sentences.h"

#include <unicode/brkiter.h>
#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <memory>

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

bool IsInvisible(UChar32 c) { return u_hasBinaryProperty(c, UCHAR_DEFAULT_IGNORABLE_CODE_POINT) != 0; }

bool IsOfUnspacedScript(UChar32 c) {
  const int kind = u_getIntPropertyValue(c, UCHAR_LINE_BREAK);
  return IsLetterOrMark(c) && (kind == U_LB_COMPLEX_CONTEXT || kind == U_LB_IDEOGRAPHIC);
}

// What stands for a character between those neighbours, by the classes of Unicode's rules for word
// boundaries.
icu::UnicodeString SpokenCharacter(UChar32 before, UChar32 c, UChar32 after) {
  const bool follows_letter = IsLetterOrMark(before), in_word = follows_letter && IsLetterOrMark(after);
  if (IsInvisible(c)) return follows_letter && (in_word || c == U'\u200d') ? icu::UnicodeString(c) : u"";
  if (u_ispunct(c) == 0) return c;
  if (c == '\'' || c == U'\u2019') return in_word ? u"'" : u" ";
  switch (u_getIntPropertyValue(c, UCHAR_WORD_BREAK)) {
    case U_WB_ALETTER:  // Armenian writes its marks of intonation inside a word.
      if (ublock_getCode(c) == UBLOCK_ARMENIAN) return u"";
      return follows_letter ? icu::UnicodeString(c) : u" ";
    case U_WB_MIDLETTER:
      return in_word && c != ':' && c != U'\uff1a' ? icu::UnicodeString(c) : u" ";
    case U_WB_DOUBLE_QUOTE:  // As people type the gershayim.
      return in_word && ublock_getCode(before) == UBLOCK_HEBREW ? u"\u05f4" : u" ";
    default:
      return u" ";
  }
}

// By ICU's dictionaries, which go by the script.
icu::UnicodeString SpaceWords(const icu::UnicodeString& text) {
  UErrorCode status = U_ZERO_ERROR;
  thread_local const std::unique_ptr<icu::BreakIterator> kWords(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  JEBENA_CHECK(kWords != nullptr);
  kWords->setText(text);
  icu::UnicodeString spaced;
  for (int begin = 0, end = 0; (end = kWords->next()) != icu::BreakIterator::DONE; begin = end) {
    spaced.append(text, begin, end - begin);
    if (IsOfUnspacedScript(text.char32At(end - 1)) || IsOfUnspacedScript(text.char32At(end)))
      spaced.append(u' ');
  }
  return spaced;
}

// Corpora also give the English name.
icu::Locale LocaleOf(const std::string& language) {
  const std::string name = FoldCase(language);
  return name == "turkish" ? "tr" : name == "azerbaijani" ? "az" : name.c_str();
}

std::string SpokenWords(const std::string& text, const icu::Locale& locale) {
  // Outside Turkish, the lower case of a dotted I would get a second dot.
  const icu::UnicodeString wide =
      icu::UnicodeString::fromUTF8(text).findAndReplace(u"\u0130", u"i").toLower(locale);
  icu::UnicodeString spoken;
  bool unspaced = false;
  for (int i = 0; i < wide.length(); i = wide.moveIndex32(i, 1)) {
    spoken.append(
        SpokenCharacter(wide.char32At(i - 1), wide.char32At(i), wide.char32At(wide.moveIndex32(i, 1))));
    unspaced |= IsOfUnspacedScript(wide.char32At(i));
  }
  return Utf8Of(unspaced ? SpaceWords(spoken) : spoken);
}

}  // namespace

std::string TidyTranscript(const std::string& text) { return Join(SplitWords(PlainText(text)), " "); }

std::string SpokenForm(const std::string& sentence, const std::string& language) {
  const icu::Locale locale = LocaleOf(language);
  const std::string text = PlainText(sentence);
  std::string spoken;
  size_t done = 0;
  for (size_t open = 0; (open = text.find_first_of("<[", std::max(open, done))) != text.npos; ++open) {
    const size_t close = text.find_first_of(" \t<>[]", open + 1);
    if (close == text.npos) break;
    const std::string tag = text.substr(open, close + 1 - open);
    // Brackets between letters mark a part of a word.
    const bool in_word =
        open > 0 && std::isalpha(static_cast<unsigned char>(text[open - 1])) != 0 && tag[0] == '[';
    if (!IsTag(tag) || in_word) continue;
    spoken += SpokenWords(text.substr(done, open - done), locale) + " " + tag + " ";
    done = open + tag.size();
  }
  return TidyTranscript(spoken + SpokenWords(text.substr(done), locale));
}

bool IsLanguageCode(const std::string& code) {
  const std::string language = code.substr(0, code.find_first_of("-_"));
  return language.size() >= 2 && language.size() <= 3 &&
         std::ranges::all_of(language, [](unsigned char c) { return std::isalpha(c) != 0; });
}

std::string WithoutSentenceMarks(std::string sentence) {
  for (const std::string_view mark : {"<s>", "</s>", "<S>", "</S>"}) {
    for (size_t at = 0; (at = sentence.find(mark, at)) != sentence.npos;)
      sentence.replace(at, mark.size(), " ");
  }
  return sentence;
}

bool IsTag(const std::string& word) {
  return word.size() > 2 &&
         ((word.front() == '<' && word.back() == '>') || (word.front() == '[' && word.back() == ']'));
}

std::vector<std::string> WholeLetters(const std::string& word) {
  const icu::UnicodeString wide = icu::UnicodeString::fromUTF8(word);
  std::vector<std::string> letters;
  for (int i = 0; i < wide.length(); i = wide.moveIndex32(i, 1)) {
    const UChar32 c = wide.char32At(i);
    if (IsInvisible(c)) continue;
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

bool HasDigit(const std::string& word) {
  const icu::UnicodeString wide = icu::UnicodeString::fromUTF8(word);
  for (int i = 0; i < wide.length(); ++i) {
    if (u_isdigit(wide.char32At(i)) != 0) return true;
  }
  return false;
}

std::string WithoutAccents(const std::string& word) {
  icu::UnicodeString wide = icu::UnicodeString::fromUTF8(DecomposeAccents(word));
  for (int i = wide.length(); i-- > 0;) {
    if (ublock_getCode(wide[i]) == UBLOCK_COMBINING_DIACRITICAL_MARKS) wide.remove(i, 1);
  }
  return ComposeAccents(Utf8Of(wide));
}

std::string InCapitals(const std::string& word, const std::string& language) {
  return Utf8Of(icu::UnicodeString::fromUTF8(word).toUpper(LocaleOf(language)));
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
  // Static, since the thread sanitizer cannot see the lock that ICU makes it under.
  static const icu::Normalizer2* const kDecomposer = icu::Normalizer2::getNFDInstance(status);
  JEBENA_CHECK(kDecomposer != nullptr);
  return Utf8Of(kDecomposer->normalize(icu::UnicodeString::fromUTF8(text), status));
}

}  // namespace jebena
