// A file's bytes as memory, which the kernel loads on demand and shares between processes.
#pragma once

#include <string>
#include <string_view>

namespace jebena {

class MappedFile {
 public:
  // A plain path: pipes cannot be mapped.
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  // They begin at a page boundary.
  std::string_view bytes() const { return {static_cast<const char*>(address_), size_}; }

 private:
  void* address_ = nullptr;
  size_t size_ = 0;
};

}  // namespace jebena
