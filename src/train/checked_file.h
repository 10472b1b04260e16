// The frame of every checkpoint: a binary object, and then the CRC of all that comes before.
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

void WriteCheckedFile(const std::string& file, FunctionRef<void(Writer&)> write);
// If it is, ReadFileWith reads it.
bool IsWhole(const std::string& file);
// Reads the token that names a checkpoint's kind, and the version after it.
void ExpectVersion(Reader& in, std::string_view token, int version);

}  // namespace jebena
