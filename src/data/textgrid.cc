// Praat's TextGrids. The long, the short and the binary form hold the same values in the same order, and the
// chronological form lists the tiers first and then all their intervals.
#include <unicode/unistr.h>

#include <bit>
#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"
#include "data/sentences.h"
#include "data/timed_text.h"

namespace jebena {
namespace {

std::string InUtf8(const icu::UnicodeString& wide) {
  std::string text;
  return wide.toUTF8String(text);
}

// Anything that is neither a number nor in quotation marks is a label for people, and "!" begins a comment.
class TextValues {
 public:
  explicit TextValues(const std::string& file) {
    // Latin-1 is the one other encoding that Praat writes.
    ForEachUntrimmedLine(
        file, [&](const std::string& line, int64_t) { text_ += line + "\n"; },
        [&](const std::string& bytes, const std::string&) {
          text_ += InUtf8({bytes.data(), static_cast<int>(bytes.size()), "ISO-8859-1"}) + "\n";
        });
  }

  bool AtEnd() {
    for (; at_ < text_.size(); at_ = text_.find_first_of(text_[at_] == '!' ? "\n" : " \t\n=", at_) + 1) {
      if (text_[at_] == '"' || TryParse<double>(Word())) return false;
    }
    return true;
  }

  double Number() {
    if (AtEnd() || text_[at_] == '"') Expected("a number");
    const std::string_view word = Word();
    at_ += word.size();
    return Parse<double>(word);
  }

  double Count() { return Number(); }
  bool HasTiers() { return !AtEnd(); }
  std::string Class() { return Text(); }

  std::string Text() {
    if (AtEnd() || text_[at_] != '"') Expected("a text in quotation marks");
    std::string text;
    while (true) {
      const size_t close = text_.find('"', at_ + 1);
      if (close == text_.npos) Expected("an end to this quotation");
      text.append(text_, at_ + 1, close - at_ - 1);
      at_ = close + 1;
      if (text_[at_] != '"') return text;
      text += '"';
    }
  }

 private:
  std::string_view Word() const {
    return std::string_view(text_).substr(at_, text_.find_first_of(" \t\n=", at_) - at_);
  }

  [[noreturn]] void Expected(const char* what) const {
    if (at_ >= text_.size()) Fail("it ends too soon");
    Fail("line {}: expected {}", 1 + std::count(text_.begin(), text_.begin() + at_, '\n'), what);
  }

  std::string text_;
  size_t at_ = 0;
};

// Big-endian.
class BinaryValues {
 public:
  static constexpr std::string_view kLead = "ooBinaryFile";

  explicit BinaryValues(std::string_view bytes) : rest_(bytes.substr(kLead.size())) {}

  double Number() { return std::bit_cast<double>(Unsigned(8)); }
  double Count() { return static_cast<double>(Unsigned(4)); }
  bool HasTiers() { return Unsigned(1) != 0; }
  std::string Class() { return std::string(Take(Unsigned(1))); }

  // The greatest length stands for UTF-16, and the true one, in characters, follows it.
  std::string Text() {
    size_t length = Unsigned(2);
    const int width = length == 0xFFFF ? 2 : 1;
    if (width == 2) length = Unsigned(2);
    icu::UnicodeString wide;
    while (length > 0) {
      const auto unit = static_cast<char16_t>(Unsigned(width));
      wide.append(unit);
      length -= U16_IS_LEAD(unit) ? 0 : 1;
    }
    return InUtf8(wide);
  }

 private:
  std::string_view Take(size_t count) {
    if (count > rest_.size()) Fail("it ends too soon");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  uint64_t Unsigned(int bytes) {
    uint64_t value = 0;
    for (const unsigned char byte : Take(bytes)) value = value << 8 | byte;
    return value;
  }

  std::string_view rest_;
};

struct GridTier {
  template <class Values>
  explicit GridTier(Values& in)
      : has_intervals(in.Class() == "IntervalTier"), tier{TidyTranscript(in.Text())} {
    in.Number(), in.Number();
  }

  template <class Values>
  void ReadItem(Values& in) {
    const double begin = in.Number(), end = has_intervals ? in.Number() : begin;
    const std::string text = TidyTranscript(in.Text());
    if (!(end >= begin) || !std::isfinite(end - begin))
      Fail("an interval of {} runs from {} to {} s", Excerpt(tier.name), begin, end);
    // An aligner calls a speaker's tier "Ann - words".
    const std::string speaker = tier.name == "words" ? "" : tier.name.substr(0, tier.name.rfind(" - words"));
    if (end > begin && !text.empty()) tier.passages.push_back({std::max(begin, 0.0), end, text, speaker});
  }

  bool has_intervals;
  Tier tier;
};

template <class Values>
std::vector<GridTier> ReadTierByTier(Values& in) {
  if (const std::string name = in.Class(); name != "TextGrid")
    Fail("it is Praat's {}, and no TextGrid", Excerpt(name));
  in.Number(), in.Number();
  std::vector<GridTier> tiers;
  for (const double count = in.HasTiers() ? in.Count() : 0; static_cast<double>(tiers.size()) < count;) {
    GridTier& tier = tiers.emplace_back(in);
    for (int64_t item = 0, items = std::llround(in.Count()); item < items; ++item) tier.ReadItem(in);
  }
  return tiers;
}

std::vector<GridTier> ReadChronologically(TextValues& in) {
  in.Number(), in.Number();
  std::vector<GridTier> tiers;
  for (const double count = in.Count(); static_cast<double>(tiers.size()) < count;) tiers.emplace_back(in);
  while (!in.AtEnd()) {
    const double number = in.Number();
    if (!(number >= 1 && number <= static_cast<double>(tiers.size()))) Fail("it has no tier {}", number);
    tiers[static_cast<size_t>(number) - 1].ReadItem(in);
  }
  return tiers;
}

std::vector<GridTier> ReadAnyForm(const std::string& file) {
  if (const std::string bytes = ReadFile(file); bytes.starts_with(BinaryValues::kLead)) {
    BinaryValues in(bytes);
    return ReadTierByTier(in);
  }
  TextValues in(file);
  const std::string form = in.AtEnd() ? "" : in.Text();
  if (form.starts_with("Praat chronological TextGrid")) return ReadChronologically(in);
  if (!form.starts_with("ooTextFile")) Fail("it does not begin as Praat's files do");
  return ReadTierByTier(in);
}

}  // namespace

std::vector<Tier> ReadTextGrid(const std::string& file) {
  std::vector<Tier> tiers;
  for (GridTier& read : InContext(file, [&] { return ReadAnyForm(file); })) {
    if (read.has_intervals) tiers.push_back(std::move(read.tier));
  }
  return tiers;
}

}  // namespace jebena
