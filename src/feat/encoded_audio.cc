#include "feat/encoded_audio.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "feat/containers.h"

namespace jebena {

EncodedAudio::EncodedAudio(const std::string& name) {
  std::error_code not_a_file;
  const size_t size = name == "-" ? 0 : std::filesystem::file_size(name, not_a_file);
  if (!not_a_file && size > 0) {
    const FileDescriptor file(open(name.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file.is_open()) FailWithErrno("cannot open {}", name);
    Map(file.number(), size);
    return;
  }
  Input input(name);
  if (input.buffer().position() > 0) {
    Reader archive(&input.buffer(), true);
    bytes_ = held_ = ReadEmbeddedWav(archive);
    return;
  }
  constexpr size_t kMostHeld = 1 << 20;
  const auto read_some = [&] {
    held_.resize(kMostHeld);
    held_.resize(input.buffer().sgetn(held_.data(), kMostHeld));
  };
  read_some();
  if (held_.size() < kMostHeld) {
    input.Close();
    bytes_ = held_;
    return;
  }
  std::string path = std::filesystem::temp_directory_path() / "jebena-audio-XXXXXX";
  const FileDescriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file.is_open() || unlink(path.c_str()) != 0) FailWithErrno("cannot create {}", path);
  WriteBuffer copy(file.number(), path);
  for (; !held_.empty(); read_some()) copy.sputn(held_.data(), std::ssize(held_));
  held_.shrink_to_fit();
  copy.pubsync();
  input.Close();
  Map(file.number(), copy.position());
}

EncodedAudio::~EncodedAudio() {
  if (bytes_.size() > held_.size()) munmap(bytes_.data(), bytes_.size());
}

void EncodedAudio::Map(int descriptor, size_t size) {
  void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
  if (address == MAP_FAILED) FailWithErrno("cannot map the file into memory");
  bytes_ = {static_cast<char*>(address), size};
}

void EncodedAudio::Release(size_t place) {
  constexpr size_t kStep = 1 << 20;
  if (bytes_.size() == held_.size() || std::max(place, released_) - std::min(place, released_) < kStep)
    return;
  madvise(bytes_.data(), bytes_.size(), MADV_DONTNEED);
  released_ = place;
}

}  // namespace jebena
