#include "data/import_times.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"

namespace jebena::imports {
namespace {

constexpr double kMillisecond = 1e-3;
constexpr const char* kDigits = "0123456789";

bool IsOneOf(const std::string& word, std::string_view choices) {
  return std::ranges::count(Split(choices, "|"), word) > 0;
}

// What may follow "start" in a name, with the seconds of its unit. ELAN says how it spells a time.
std::optional<double> UnitOf(std::string ending) {
  for (const std::string_view filler : {"timestamp", "time", "at", "in"}) {
    if (ending.starts_with(filler)) ending.erase(0, filler.size());
  }
  if (ending.empty() || IsOneOf(ending, "s|sec|secs|second|seconds|ssmsec|hhmmssms|hhmmss|mmss")) return 1;
  if (IsOneOf(ending, "ms|msec|msecs|millis|millisecond|milliseconds")) return kMillisecond;
  return std::nullopt;
}

// One number, or a pair of them; but no date, and no count of the seconds since 1970.
bool LooksLikeTime(const std::string& value) {
  constexpr double kEpoch = 1e9;
  const bool is_date =
      value.find_first_not_of(kDigits) == 4 && value[4] == '-' && std::ranges::count(value, '-') > 1;
  return value.find_first_of(kDigits) != value.npos &&
         value.find_first_not_of("0123456789.,:;->[]() hms") == value.npos && !is_date &&
         TryParse<double>(value).value_or(0) < kEpoch;
}

// -1 for all of them, and for a value that is no channel of a recording, such as a broadcaster's name.
int ChannelOf(const std::string& name, const std::string& value) {
  const std::string word = FoldCase(value);
  if (IsOneOf(word, "0|a|l|left")) return 0;
  if (IsOneOf(word, "b|r|right")) return 1;
  if (word.size() == 1 && word[0] >= 'c' && word[0] <= 'h') return word[0] - 'a';
  if (!word.empty() && word.size() < 3 && word.find_first_not_of(kDigits) == word.npos)
    Fail("the {} {} may count from 0 or from 1; write left or right, or A, B, C..., or remove the column",
         name, value);
  return -1;
}

}  // namespace

std::optional<double> TryParseTime(const std::string& text, double unit) {
  std::string number(Trim(text));
  if (number.ends_with('s')) {
    unit = number.ends_with("ms") ? kMillisecond : 1;
    number = Trim(number.substr(0, number.size() - (unit == 1 ? 1 : 2)));
  }
  // Among milliseconds a comma may mark the thousands.
  if (unit == 1 || number.find(':') != number.npos) std::ranges::replace(number, ',', '.');
  const std::vector<std::string> parts = Split(number, ":");
  if (parts.empty() || parts.size() > 3) return std::nullopt;
  double seconds = 0;
  for (const std::string& part : parts) {
    const std::optional<double> value = TryParse<double>(part);
    if (!value || (parts.size() > 1 && (*value < 0 || (&part != parts.data() && *value >= 60))))
      return std::nullopt;
    seconds = 60 * seconds + *value;
  }
  return parts.size() > 1 ? seconds : seconds * unit;
}

SegmentFields::Meaning SegmentFields::MeaningOf(const std::string& name) {
  constexpr std::pair<Role, std::string_view> kNames[] = {
      {kStart,
       "start|begin|beginning|onset|from|tmin|xmin|tstart|stime|timestart|timebegin|segmentstart|segstart"},
      {kEnd, "end|stop|finish|to|until|tmax|xmax|tend|etime|timeend|segmentend|segend"},
      {kDuration, "duration|dur|length"},
      {kOffset, "offset"}};
  const std::vector<std::string> words = Split(FoldCase(name), " _-.:()[]/");
  const std::string joined = Join(words, "");
  for (const auto& [role, names] : kNames) {
    for (const std::string& lead : Split(names, "|")) {
      const std::optional<double> unit =
          joined.starts_with(lead) ? UnitOf(joined.substr(lead.size())) : std::nullopt;
      // "length" is as often of samples or of letters.
      if (unit && joined != "length") return {role, *unit, IsOneOf(joined, "from|to|tos")};
    }
  }
  if (IsOneOf(joined, "channel|chan|channelid|channelindex|audiochannel")) return {kChannel};
  const auto is_end = [](const std::string& word) {
    return IsOneOf(word, "start|begin|beg|onset|offset|end|stop|timestamp|timestamps|timecode");
  };
  const bool doubtful =
      std::ranges::any_of(words, is_end) ||
      IsOneOf(joined,
              "time|times|t0|t1|t2|time1|time2|interval|span|startsample|endsample|startframe|endframe");
  return {doubtful ? kDoubtful : kNothing};
}

// An offset is the start in NeMo's manifests, and the end beside an onset.
std::vector<SegmentFields::Meaning> SegmentFields::Meanings(const Fields& fields) {
  std::vector<Meaning> meanings;
  for (const auto& [name, value] : fields) {
    if (!known_.contains(name)) known_.emplace(name, MeaningOf(name));
    const Meaning& meaning = known_.at(name);
    meanings.push_back(meaning.may_be_text && !value.empty() && !LooksLikeTime(value) ? Meaning{kNothing}
                                                                                      : meaning);
  }
  const bool has_start = std::ranges::count(meanings, kStart, &Meaning::role) > 0;
  for (Meaning& meaning : meanings) {
    if (meaning.role == kOffset) meaning.role = has_start ? kEnd : kStart;
  }
  return meanings;
}

std::vector<std::string> SegmentFields::NamesUsed(const Fields& fields) {
  const std::vector<Meaning> meanings = Meanings(fields);
  const bool has_start = std::ranges::count(meanings, kStart, &Meaning::role) > 0;
  std::vector<std::string> names;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (meanings[i].role == kChannel || (has_start && meanings[i].role <= kDuration))
      names.push_back(fields[i].first);
  }
  return names;
}

void SegmentFields::Cut(const Fields& fields, Row& row) {
  // Of a time that is given twice, in two spellings.
  constexpr double kRounding = 0.011;
  const std::vector<Meaning> meanings = Meanings(fields);
  std::optional<double> times[kDuration + 1];
  std::string names[kDuration + 1], doubt;
  int channel = -1;
  for (const Role wanted : {kStart, kEnd, kDuration, kChannel, kDoubtful}) {
    for (size_t i = 0; i < fields.size(); ++i) {
      const auto& [name, value] = fields[i];
      if (meanings[i].role != wanted || value.empty()) continue;
      if (wanted == kChannel) channel = ChannelOf(name, value);
      if (wanted == kDoubtful && LooksLikeTime(value)) doubt = name;
      // Without a start a duration only describes the file, and the audio itself is trusted for that.
      if (wanted > kDuration || (wanted == kDuration && (!times[kStart] || times[kEnd]))) continue;
      const std::optional<double> time = TryParseTime(value, meanings[i].unit);
      if (!time)
        Fail("expected seconds, such as 12.5 or 1:02.5, in the column {}, found {}", name, Excerpt(value));
      if (times[wanted] && !(std::abs(*times[wanted] - *time) < kRounding))
        Fail("{} and {} are the same end of a segment, and differ; remove one", names[wanted], name);
      times[wanted] = times[wanted].value_or(*time), names[wanted] = name;
    }
  }
  const auto [start, end, duration] = times;
  if (!doubt.empty())
    Fail(
        "the column {} looks like a time, but is not one that is known; call it start or end, in seconds, or "
        "remove it",
        doubt);
  if (end && !start) Fail("there is an end ({}) but no start; give both, or neither", names[kEnd]);
  if (start.value_or(0) != 0 && !end && !duration)
    Fail("there is a start ({}) but no end or duration; give both, or neither", names[kStart]);
  if (start || channel >= 0)
    CutRow(row, start.value_or(0), end ? *end : duration ? start.value_or(0) + *duration : -1, channel);
}

}  // namespace jebena::imports
