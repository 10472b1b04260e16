#include "train/checkpoint.h"

#include <zlib.h>

#include "base/files.h"
#include "table/codec.h"

namespace jebena {
namespace {

// Passes bytes on, and through a digest.
class DigestingBuffer : public std::streambuf {
 public:
  explicit DigestingBuffer(std::streambuf* sink) : sink_(sink) {}
  uint32_t value() const { return digest_.value(); }

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    digest_.writer().RawArray(bytes, count);
    return sink_->sputn(bytes, count);
  }

  std::streambuf* sink_;
  Digest digest_;
};

bool IsWhole(const std::string& file) {
  Input input(file);
  Digest digest;
  Writer out = digest.writer();
  constexpr size_t kBlock = 1 << 15, kCrc = sizeof(uint32_t);
  for (std::string block(kBlock, 0);;) {
    const std::string_view ahead = input.buffer().Peek(kBlock + kCrc);
    if (ahead.size() < kCrc) return false;
    Reader in(&input.buffer(), true);
    if (ahead.size() == kCrc) return in.Raw<uint32_t>() == digest.value();
    const size_t count = ahead.size() - kCrc;
    in.Bytes(block.data(), count);
    out.RawArray(block.data(), count);
  }
}

}  // namespace

std::streamsize Digest::xsputn(const char* bytes, std::streamsize count) {
  // zlib takes a null pointer, which an empty array has, as a request to start again.
  if (count > 0) crc_ = static_cast<uint32_t>(crc32_z(crc_, reinterpret_cast<const Bytef*>(bytes), count));
  return count;
}

void CheckpointKind::Write(const std::string& file, FunctionRef<void(Writer&)> write_state) const {
  Output output(file);
  DigestingBuffer buffer(&output.buffer());
  Writer out = BeginWriting(&buffer, Framing::kMarked, true);
  write_state(out.Token(token).Int(version));
  out.Raw(buffer.value());
  output.Commit();
}

bool CheckpointKind::Read(const std::string& file, FunctionRef<void(Reader&)> read_state) const {
  if (!IsWhole(file)) return false;
  Peek(file, read_state);
  return true;
}

void CheckpointKind::Peek(const std::string& file, FunctionRef<void(Reader&)> read_state) const {
  ReadFileWith(file, [&](Reader& in) {
    in.Expect(token);
    if (const int found = in.Int(); found != version) {
      Fail("this checkpoint has version {}, from a later Jebena; use that, or remove the file", found);
    }
    read_state(in);
  });
}

}  // namespace jebena
