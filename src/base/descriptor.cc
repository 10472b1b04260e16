#include "base/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace jebena {
namespace {
constexpr size_t kBufferBytes = 1 << 16;
}

bool FileDescriptor::Close() { return !is_open() || close(std::exchange(number_, -1)) == 0; }

Pipe::Pipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) FailWithErrno("cannot create a pipe");
  read_end = FileDescriptor(ends[0]);
  write_end = FileDescriptor(ends[1]);
}

ReadBuffer::ReadBuffer(int descriptor) : descriptor_(descriptor), bytes_(kBufferBytes) {
  setg(bytes_.data(), bytes_.data(), bytes_.data());
}

void ReadBuffer::Seek(int64_t offset) {
  reached_end_ = false;
  if (offset <= end_offset_ && end_offset_ - offset <= egptr() - eback()) {
    setg(eback(), egptr() - (end_offset_ - offset), egptr());
    return;
  }
  if (lseek(descriptor_, offset, SEEK_SET) < 0) FailWithErrno("cannot go to byte {}", offset);
  end_offset_ = offset;
  setg(bytes_.data(), bytes_.data(), bytes_.data());
}

std::string_view ReadBuffer::Peek(size_t count) {
  JEBENA_CHECK(count <= bytes_.size());
  while (static_cast<size_t>(egptr() - gptr()) < count && !reached_end_) {
    const size_t kept = egptr() - gptr();
    std::memmove(bytes_.data(), gptr(), kept);
    ssize_t got = read(descriptor_, bytes_.data() + kept, bytes_.size() - kept);
    if (got < 0 && errno != EINTR) FailWithErrno("cannot read");
    reached_end_ = got == 0;
    got = std::max<ssize_t>(got, 0);
    end_offset_ += got;
    setg(bytes_.data(), bytes_.data(), bytes_.data() + kept + got);
  }
  return {gptr(), std::min<size_t>(count, egptr() - gptr())};
}

ReadBuffer::int_type ReadBuffer::underflow() {
  return Peek(1).empty() ? traits_type::eof() : traits_type::to_int_type(*gptr());
}

ReadBuffer::pos_type ReadBuffer::seekoff(off_type offset, std::ios_base::seekdir from,
                                         std::ios_base::openmode) {
  return offset == 0 && from == std::ios_base::cur ? position() : -1;
}

WriteBuffer::WriteBuffer(int descriptor, std::string name)
    : descriptor_(descriptor), name_(std::move(name)), bytes_(kBufferBytes) {
  setp(bytes_.data(), bytes_.data() + bytes_.size());
}

WriteBuffer::int_type WriteBuffer::overflow(int_type c) {
  sync();
  return c == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(c));
}

int WriteBuffer::sync() {
  for (const char* next = pbase(); next < pptr();) {
    const ssize_t put = write(descriptor_, next, pptr() - next);
    if (put < 0 && errno == EINTR) continue;
    if (put < 0 && errno == EPIPE) throw ReaderLeft{};
    if (put < 0) FailWithErrno("cannot write to {}", name_);
    next += put;
    written_ += put;
  }
  setp(bytes_.data(), bytes_.data() + bytes_.size());
  return 0;
}

WriteBuffer::pos_type WriteBuffer::seekoff(off_type offset, std::ios_base::seekdir from,
                                           std::ios_base::openmode) {
  return offset == 0 && from == std::ios_base::cur ? position() : -1;
}

}  // namespace jebena
