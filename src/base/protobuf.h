// Writing protocol buffers. A message is its fields, one after another, and is itself a field of bytes.
#pragma once

#include <cstdint>
#include <string>

namespace jebena::protobuf {

template <class T>
std::string BytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

// A field begins with its number and, in the three low bits, how it is encoded.
inline std::string Field(int number, int value) { return Varint(number << 3) + Varint(value); }
inline std::string Field(int number, double value) { return Varint(number << 3 | 1) + BytesOf(value); }
inline std::string Field(int number, float value) { return Varint(number << 3 | 5) + BytesOf(value); }
inline std::string Field(int number, std::string_view bytes) {
  return (Varint(number << 3 | 2) + Varint(bytes.size())).append(bytes);
}

}  // namespace jebena::protobuf
