#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"

namespace jebena {

std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string> SplitWords(std::string_view text) {
  std::vector<std::string> words;
  for (text = Trim(text); !text.empty();) {
    const size_t length = std::find_if(text.begin(), text.end(), IsSpace) - text.begin();
    words.emplace_back(text.substr(0, length));
    text = Trim(text.substr(length));
  }
  return words;
}

std::vector<std::string> Split(std::string_view text, std::string_view separators) {
  std::vector<std::string> fields;
  if (text.empty()) return fields;
  for (size_t begin = 0; begin <= text.size();) {
    const size_t end = std::min(text.find_first_of(separators, begin), text.size());
    fields.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return fields;
}

std::pair<std::string, std::string> SplitFirstWord(std::string_view text) {
  text = Trim(text);
  const size_t length = std::find_if(text.begin(), text.end(), IsSpace) - text.begin();
  return {std::string(text.substr(0, length)), std::string(Trim(text.substr(length)))};
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string Join(const std::vector<int>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

template <class T>
std::optional<T> TryParse(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  // Floats go through double, so that a value too small for a float is zero and not an error.
  std::conditional_t<std::is_floating_point_v<T>, double, T> value{};
  const char* end = text.data() + text.size();
  const auto [stop, status] = std::from_chars(text.data(), end, value);
  if (status != std::errc() || stop != end) return std::nullopt;
  return static_cast<T>(value);
}

template <class T>
T Parse(std::string_view text) {
  if (const std::optional<T> value = TryParse<T>(text)) return *value;
  Fail("expected {}, found {}", std::is_integral_v<T> ? "an integer" : "a number", Excerpt(text));
}

template std::optional<int> TryParse(std::string_view);
template std::optional<int64_t> TryParse(std::string_view);
template std::optional<float> TryParse(std::string_view);
template std::optional<double> TryParse(std::string_view);
template int Parse(std::string_view);
template int64_t Parse(std::string_view);
template float Parse(std::string_view);
template double Parse(std::string_view);

bool ParseBool(std::string_view text) {
  std::string word(text);
  for (char& c : word) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  if (word == "true" || word == "t" || word == "1") return true;
  if (word == "false" || word == "f" || word == "0") return false;
  Fail("expected true or false, found {}", Excerpt(text));
}

std::vector<int> ParseIntList(std::string_view text) {
  std::vector<int> values;
  for (const std::string& field : Split(Trim(text), ":,")) values.push_back(Parse<int>(Trim(field)));
  return values;
}

std::string ShellQuote(std::string_view word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string TsvRow(const std::vector<std::string>& cells) {
  std::string row;
  for (const std::string& cell : cells) {
    const std::string text = Join(Split(Trim(cell), "\t\r\n"), " ");
    row.append(&cell == cells.data() ? "" : "\t").append(text.find_first_of("=+-@\"") == 0 ? "'" : "") +=
        text;
  }
  return row + "\n";
}

std::string Excerpt(std::string_view bytes) {
  constexpr size_t kLongest = 60;
  std::string text = "'";
  for (const unsigned char c : bytes.substr(0, kLongest)) {
    text += c < ' ' || c == 0x7f ? fmt::format("\\x{:02x}", c) : std::string(1, static_cast<char>(c));
  }
  return text + (bytes.size() > kLongest ? "...'" : "'");
}

}  // namespace jebena
