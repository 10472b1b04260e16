// Bad input throws an Error; a broken invariant aborts.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace jebena {

// The message is for the user: the place, the cause and, where there is one, the mend.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace internal {
[[noreturn]] void Throw(fmt::string_view format, fmt::format_args args, bool with_errno);
[[noreturn]] void Abort(const char* file, int line, const char* condition);
}  // namespace internal

template <class... Args>
[[noreturn]] void Fail(fmt::format_string<Args...> format, Args&&... args) {
  internal::Throw(format, fmt::make_format_args(args...), false);
}

// Appends the system's description of errno.
template <class... Args>
[[noreturn]] void FailWithErrno(fmt::format_string<Args...> format, Args&&... args) {
  internal::Throw(format, fmt::make_format_args(args...), true);
}

// Runs `work`; an Error from it gains `place` (a file, a line, a key) as a prefix.
template <class Work>
decltype(auto) InContext(std::string_view place, Work&& work) {
  try {
    return work();
  } catch (const Error& error) {
    Fail("{}: {}", place, error.what());
  }
}

}  // namespace jebena

// Checked in every build type.
#define JEBENA_CHECK(condition) \
  ((condition) ? static_cast<void>(0) : ::jebena::internal::Abort(__FILE__, __LINE__, #condition))
