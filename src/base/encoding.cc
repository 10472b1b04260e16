#include "base/encoding.h"

#include <bit>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

static_assert(std::endian::native == std::endian::little, "Kaldi's files are little-endian");

constexpr size_t kLongestToken = 1 << 16;

[[noreturn]] void FailAtEnd() { Fail("the data ends too early; it was cut short or is of another kind"); }

}  // namespace

std::string Reader::Word() {
  int c = source_->sgetc();
  while (IsSpace(c)) c = source_->snextc();
  if (c == EOF) FailAtEnd();
  std::string word;
  for (; c != EOF && !IsSpace(c); c = source_->snextc()) {
    if (word.size() == kLongestToken) Fail("expected a short word, found {}", Excerpt(word));
    word += static_cast<char>(c);
  }
  return word;
}

const std::string& Reader::PeekToken() {
  if (peeked_.empty()) {
    peeked_ = Word();
    if (binary_ || source_->sgetc() == ' ') source_->sbumpc();
  }
  return peeked_;
}

std::string Reader::Token() {
  PeekToken();
  return std::exchange(peeked_, {});
}

bool Reader::Accept(std::string_view token) {
  if (PeekToken() != token) return false;
  peeked_.clear();
  return true;
}

void Reader::Expect(std::string_view token) {
  if (!Accept(token)) Fail("expected {}, found {}", token, Excerpt(peeked_));
}

int Reader::Int() {
  if (!binary_) return Parse<int>(Token());
  if (Raw<int8_t>() != 4) Fail("expected a 4-byte integer; the data is damaged or of another kind");
  return Raw<int32_t>();
}

uint32_t Reader::Unsigned() {
  if (!binary_) return static_cast<uint32_t>(Parse<int64_t>(Token()));
  if (Raw<int8_t>() != -4) Fail("expected an unsigned integer; the data is damaged or of another kind");
  return Raw<uint32_t>();
}

int Reader::Count() {
  const int count = Int();
  if (count < 0) Fail("found the negative size {}; the data is damaged", count);
  return count;
}

double Reader::Double() {
  if (!binary_) return Parse<double>(Token());
  const auto size = Raw<uint8_t>();
  if (size == sizeof(float)) return Raw<float>();
  if (size == sizeof(double)) return Raw<double>();
  Fail("expected a floating-point number; the data is damaged or of another kind");
}

bool Reader::Bool() {
  PeekByte();
  const char c = Raw<char>();
  if (c != 'T' && c != 'F') Fail("expected T or F, found {}", Excerpt({&c, 1}));
  return c == 'T';
}

std::vector<int> Reader::IntList() {
  if (binary_) return RawArray<int>(Count());
  Expect("[");
  std::vector<int> values;
  while (!Accept("]")) values.push_back(Int());
  return values;
}

int Reader::PeekByte() {
  if (!peeked_.empty()) return static_cast<unsigned char>(peeked_[0]);
  int c = source_->sgetc();
  while (!binary_ && IsSpace(c)) c = source_->snextc();
  return c;
}

bool Reader::AcceptLineEnd() {
  if (!peeked_.empty()) return false;
  int c = source_->sgetc();
  while (c != '\n' && IsSpace(c)) c = source_->snextc();
  if (c == '\n') source_->sbumpc();
  return c == '\n' || c == EOF;
}

std::string Reader::Line() {
  if (!peeked_.empty()) Fail("found {} where it does not belong", Excerpt(peeked_));
  if (source_->sgetc() == EOF) FailAtEnd();
  std::string line;
  for (int c = source_->sbumpc(); c != EOF && c != '\n'; c = source_->sbumpc()) line += static_cast<char>(c);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

void Reader::Bytes(void* target, size_t count) {
  if (!peeked_.empty()) Fail("found {} where it does not belong", Excerpt(peeked_));
  const auto wanted = static_cast<std::streamsize>(count);
  if (source_->sgetn(static_cast<char*>(target), wanted) != wanted) FailAtEnd();
}

Writer& Writer::Bytes(std::string_view bytes) {
  sink_->sputn(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return *this;
}

Writer& Writer::Token(std::string_view token) { return Bytes(token).Bytes(" "); }

Writer& Writer::Int(int value) { return binary_ ? Raw<int8_t>(4).Raw(value) : Token(std::to_string(value)); }

Writer& Writer::Unsigned(uint32_t value) {
  return binary_ ? Raw<int8_t>(-4).Raw(value) : Token(std::to_string(value));
}

Writer& Writer::Float(float value) { return binary_ ? Raw<int8_t>(4).Raw(value) : Double(value); }

// Seven digits in text, as Kaldi writes.
Writer& Writer::Double(double value) {
  return binary_ ? Raw<int8_t>(8).Raw(value) : Token(fmt::format("{:.7g}", value));
}

Writer& Writer::Bool(bool value) { return Bytes(value ? "T" : "F").Bytes(binary_ ? "" : " "); }

Writer& Writer::IntList(std::span<const int> values) {
  if (binary_) return Int(static_cast<int>(values.size())).RawArray(values.data(), values.size());
  Token("[");
  for (const int value : values) Int(value);
  return Bytes("]\n");
}

}  // namespace jebena
