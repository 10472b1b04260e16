// Walking over the sections of a mapped file without copying them, and never past its end.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/error.h"

namespace jebena {

static_assert(std::endian::native == std::endian::little);

// From any address, aligned or not.
template <class T>
T LoadBytes(const char* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

class ByteCursor {
 public:
  explicit ByteCursor(std::string_view file) : file_(file) {}

  uint64_t left() const { return file_.size() - place_; }
  std::string_view Peek() const { return file_.substr(place_); }

  // Passes over `count` items and returns where they begin. `what` names them for a message.
  const char* Take(const char* what, uint64_t count, uint64_t item_size = 1) {
    if (count > left() / item_size)
      Fail("the file ends within its {}; it was cut short or is damaged, so copy or build it again", what);
    const char* first = file_.data() + place_;
    place_ += count * item_size;
    return first;
  }

  template <class T>
  T Next(const char* what) {
    return LoadBytes<T>(Take(what, sizeof(T)));
  }

  // Goes on to an offset in the file that is a multiple of `step`, and returns the bytes passed.
  uint64_t Align(const char* what, uint64_t step) {
    const uint64_t padding = (step - place_ % step) % step;
    Take(what, padding);
    return padding;
  }

 private:
  std::string_view file_;
  uint64_t place_ = 0;
};

}  // namespace jebena
