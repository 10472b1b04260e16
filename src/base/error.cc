#include "base/error.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/hosted.h"

namespace jebena::internal {

void Throw(fmt::string_view format, fmt::format_args args, bool with_errno) {
  const int code = errno;
  std::string message = fmt::vformat(format, args);
  if (with_errno) message += ": " + std::generic_category().message(code);
  throw Error(message);
}

void Abort(const char* file, int line, const char* condition) {
  const std::string text =
      fmt::format("({}:{}) this is a bug in Jebena: {} does not hold", file, line, condition);
  if (Hosted::Now()) throw std::logic_error(text);
  fmt::print(stderr, "ERROR {}\n", text);
  std::abort();
}

}  // namespace jebena::internal
