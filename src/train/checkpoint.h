// Every checkpoint: a token that names its kind, a version, the state, and then the CRC of all that.
#pragma once

#include <cstdint>

#include "base/encoding.h"
#include "base/function_ref.h"

namespace jebena {

// A CRC-32 of whatever is written to it.
class Digest : private std::streambuf {
 public:
  Writer writer() { return {this, true}; }
  uint32_t value() const { return crc_; }

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override;

  uint32_t crc_ = 0;
};

struct CheckpointKind {
  void Write(const std::string& file, FunctionRef<void(Writer&)> write_state) const;
  // False, and nothing is read, if the file is damaged.
  bool Read(const std::string& file, FunctionRef<void(Reader&)> read_state) const;
  // For the first few numbers of a large file: it does not look for damage.
  void Peek(const std::string& file, FunctionRef<void(Reader&)> read_state) const;

  std::string_view token;
  int version;
};

}  // namespace jebena
