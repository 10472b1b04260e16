#include "base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "base/error.h"

namespace jebena {

MappedFile::MappedFile(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status = {};
  if (!file.is_open() || fstat(file.number(), &status) != 0) FailWithErrno("cannot open {}", path);
  if (!S_ISREG(status.st_mode)) Fail("{} is not a plain file, so it cannot be mapped into memory", path);
  if (status.st_size == 0) return;
  void* address = mmap(nullptr, status.st_size, PROT_READ, MAP_SHARED, file.number(), 0);
  if (address == MAP_FAILED) FailWithErrno("cannot map {} into memory", path);
  address_ = address;
  size_ = status.st_size;
}

MappedFile::~MappedFile() {
  if (address_ != nullptr) munmap(address_, size_);
}

}  // namespace jebena
