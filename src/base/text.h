// Splitting strings and parsing numbers, the same in every locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace jebena {

constexpr bool IsSpace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

std::string_view Trim(std::string_view text);
// The words between runs of white space.
std::vector<std::string> SplitWords(std::string_view text);
// The fields between separators, empty ones included; an empty text has none.
std::vector<std::string> Split(std::string_view text, std::string_view separators);
// The first word, and the trimmed rest.
std::pair<std::string, std::string> SplitFirstWord(std::string_view text);
std::string Join(const std::vector<std::string>& parts, std::string_view separator);
std::string Join(const std::vector<int>& parts, std::string_view separator);

// The whole text must be the number. T is int, int64_t, float or double.
template <class T>
std::optional<T> TryParse(std::string_view text);
template <class T>
T Parse(std::string_view text);
// true, t, 1, false, f or 0, in any case.
bool ParseBool(std::string_view text);
// "1:2:3" or "1,2,3".
std::vector<int> ParseIntList(std::string_view text);

// The word as bash must be given it; unchanged if it is plain.
std::string ShellQuote(std::string_view word);
// A line of a TSV file, with its end. A spreadsheet takes no cell of it for a formula or for a quotation.
std::string TsvRow(const std::vector<std::string>& cells);
// A short quotation of untrusted bytes, for a message.
std::string Excerpt(std::string_view bytes);

}  // namespace jebena
