#include "base/error.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace jebena::internal {

void Throw(fmt::string_view format, fmt::format_args args, bool with_errno) {
  const int code = errno;
  std::string message = fmt::vformat(format, args);
  if (with_errno) message += ": " + std::generic_category().message(code);
  throw Error(message);
}

void Abort(const char* file, int line, const char* condition) {
  fmt::print(stderr, "ERROR ({}:{}) this is a bug in Jebena: {} does not hold\n", file, line, condition);
  std::abort();
}

}  // namespace jebena::internal
