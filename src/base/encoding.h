// The elements of Kaldi's objects (tokens, numbers, integer lists) in their binary and text forms.
// A binary number is a byte giving its size, then its little-endian bytes. A token ends with a space.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <streambuf>
#include <string>
#include <vector>

namespace jebena {

class Reader {
 public:
  Reader(std::streambuf* source, bool binary) : source_(source), binary_(binary) {}

  bool binary() const { return binary_; }
  std::streambuf* source() { return source_; }

  std::string Token();
  // These look one token ahead, so the next element must be a token.
  const std::string& PeekToken();
  bool Accept(std::string_view token);
  void Expect(std::string_view token);

  int Int();
  // Unsigned numbers are marked with a negative size.
  uint32_t Unsigned();
  // An Int that must not be negative.
  int Count();
  // Either precision is accepted for both.
  float Float() { return static_cast<float>(Double()); }
  double Double();
  bool Bool();
  // A packed list: "[ 1 2 3 ]" in text.
  std::vector<int> IntList();

  // The next byte, or EOF; in text, after any white space.
  int PeekByte();
  // In text: skips spaces and tabs; consumes a line end and returns true if one, or the input's end, follows.
  bool AcceptLineEnd();
  // The rest of the line, without its end. Throws at the end of the input.
  std::string Line();

  void Bytes(void* target, size_t count);
  template <class T>
  T Raw() {
    T value;
    Bytes(&value, sizeof value);
    return value;
  }
  // Memory grows with the data that arrives, so a false count fails without being allocated.
  template <class T>
  std::vector<T> RawArray(uint64_t count) {
    constexpr uint64_t kFirstStep = (1 << 22) / sizeof(T);
    std::vector<T> values;
    while (values.size() < count) {
      const size_t have = values.size();
      const size_t next = std::min(count, std::max<uint64_t>(kFirstStep, 4 * have));
      values.reserve(next);
      values.resize(next);
      Bytes(values.data() + have, (next - have) * sizeof(T));
    }
    return values;
  }

 private:
  std::string Word();

  std::streambuf* source_;
  bool binary_;
  std::string peeked_;
};

// Calls chain: out.Token("<Dim>").Int(dim).
class Writer {
 public:
  Writer(std::streambuf* sink, bool binary) : sink_(sink), binary_(binary) {}

  bool binary() const { return binary_; }
  std::streambuf* sink() { return sink_; }

  Writer& Token(std::string_view token);
  Writer& Int(int value);
  Writer& Unsigned(uint32_t value);
  Writer& Float(float value);
  Writer& Double(double value);
  Writer& Bool(bool value);
  Writer& IntList(std::span<const int> values);
  // A line end in text; nothing in binary.
  Writer& Newline() { return binary_ ? *this : Bytes("\n"); }

  Writer& Bytes(std::string_view bytes);
  template <class T>
  Writer& Raw(const T& value) {
    return RawArray(&value, 1);
  }
  template <class T>
  Writer& RawArray(const T* values, size_t count) {
    return Bytes({reinterpret_cast<const char*>(values), count * sizeof(T)});
  }

 private:
  std::streambuf* sink_;
  bool binary_;
};

}  // namespace jebena
