// Markup as a type of its own, so that no text from a run can get into a page unescaped.
#pragma once

#include <fmt/core.h>

#include <string>
#include <type_traits>

namespace jebena {

std::string EscapeHtml(std::string_view text);

class Html {
 public:
  Html() = default;
  // The pattern is markup, in fmt's syntax. An argument is escaped unless it is a number, or Html itself.
  template <size_t N, class... Args>
  explicit Html(const char (&pattern)[N], const Args&... args)
      : markup_(fmt::format(fmt::runtime(pattern), Safe(args)...)) {}

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  const std::string& markup() const { return markup_; }
  bool empty() const { return markup_.empty(); }

 private:
  template <class T>
  static auto Safe(const T& value) {
    if constexpr (std::is_same_v<T, Html>) {
      return std::string_view(value.markup_);
    } else if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else {
      return EscapeHtml(value);
    }
  }

  std::string markup_;
};

}  // namespace jebena
