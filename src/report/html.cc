#include "report/html.h"

namespace jebena {

std::string EscapeHtml(std::string_view text) {
  constexpr std::string_view kSpecial = "&<>\"'";
  std::string escaped;
  for (const char c : text)
    escaped +=
        kSpecial.find(c) == kSpecial.npos ? std::string(1, c) : fmt::format("&#{};", static_cast<int>(c));
  return escaped;
}

}  // namespace jebena
