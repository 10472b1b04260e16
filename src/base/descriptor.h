// File descriptors: ownership, and buffers that throw on failure instead of setting a flag.
#pragma once

#include <cstdint>
#include <streambuf>
#include <string>
#include <utility>
#include <vector>

namespace jebena {

class FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() { Close(); }

  int number() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  // False if the system reports a delayed write error.
  bool Close();

 private:
  int number_;
};

struct Pipe {
  Pipe();
  FileDescriptor read_end, write_end;
};

// Thrown when nobody reads the other end of a pipe any more.
struct ReaderLeft {};

class ReadBuffer : public std::streambuf {
 public:
  explicit ReadBuffer(int descriptor);
  // For files only.
  void Seek(int64_t offset);
  int64_t position() const { return end_offset_ - (egptr() - gptr()); }
  bool reached_end() const { return reached_end_; }
  // The next `count` bytes, or all that are left, without consuming them.
  std::string_view Peek(size_t count);

 protected:
  int_type underflow() override;
  pos_type seekoff(off_type offset, std::ios_base::seekdir from, std::ios_base::openmode) override;

 private:
  int descriptor_;
  std::vector<char> bytes_;
  int64_t end_offset_ = 0;
  bool reached_end_ = false;
};

class WriteBuffer : public std::streambuf {
 public:
  WriteBuffer(int descriptor, std::string name);
  int64_t position() const { return written_ + (pptr() - pbase()); }

 protected:
  int_type overflow(int_type c) override;
  int sync() override;
  pos_type seekoff(off_type offset, std::ios_base::seekdir from, std::ios_base::openmode) override;

 private:
  int descriptor_;
  std::string name_;
  std::vector<char> bytes_;
  int64_t written_ = 0;
};

}  // namespace jebena
