#include "feat/audio_stream.h"

#include <fcntl.h>
#include <soxr.h>
#include <sys/mman.h>

#include <filesystem>
#include <numeric>

#include "base/error.h"
#include "base/files.h"
#include "feat/sound_file.h"

namespace jebena {
namespace {

// A private mapping, since SoundFile may write to the header.
class EncodedAudio {
 public:
  explicit EncodedAudio(const std::string& name) {
    std::error_code not_a_file;
    const size_t size = name == "-" ? 0 : std::filesystem::file_size(name, not_a_file);
    if (not_a_file || size == 0) {
      bytes_ = held_ = ReadFile(name);
      return;
    }
    const FileDescriptor file(open(name.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file.is_open()) FailWithErrno("cannot open the file");
    void* address =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.number(), 0);
    if (address == MAP_FAILED) FailWithErrno("cannot map the file into memory");
    bytes_ = {static_cast<char*>(address), size};
    is_mapped_ = true;
  }
  EncodedAudio(const EncodedAudio&) = delete;
  ~EncodedAudio() {
    if (is_mapped_) munmap(bytes_.data(), bytes_.size());
  }

  std::span<char> bytes() const { return bytes_; }
  // Gives back the pages that have been read. Any that is needed again comes from the file.
  void Release(size_t place) {
    constexpr size_t kStep = 1 << 20;
    if (!is_mapped_ || place < released_ + kStep) return;
    madvise(bytes_.data(), bytes_.size(), MADV_DONTNEED);
    released_ = place;
  }

 private:
  std::string held_;
  std::span<char> bytes_;
  bool is_mapped_ = false;
  size_t released_ = 0;
};

void CheckResampler(soxr_error_t failure) {
  if (failure != nullptr) Fail("cannot resample: {}", failure);
}

}  // namespace

struct AudioStream::State {
  explicit State(const std::string& name) : encoded(name), file(encoded.bytes()) {}

  EncodedAudio encoded;
  SoundFile file;
  std::unique_ptr<soxr, void (*)(soxr_t)> resampler{nullptr, soxr_delete};
  std::vector<float> interleaved, mixed;
  size_t used = 0;  // Of `mixed`.
};

AudioStream::AudioStream(const std::string& name, int rate) : state_(std::make_unique<State>(name)) {
  if (rate == source_rate()) return;
  soxr_error_t failure = nullptr;
  state_->resampler.reset(soxr_create(source_rate(), rate, 1, &failure, nullptr, nullptr, nullptr));
  CheckResampler(failure);
}

AudioStream::~AudioStream() = default;

int AudioStream::source_rate() const { return state_->file.rate(); }
double AudioStream::stated_seconds() const {
  return static_cast<double>(state_->file.stated_length()) / source_rate();
}

bool AudioStream::Append(std::vector<float>& signal) {
  constexpr size_t kBlock = 1 << 14;
  State& s = *state_;
  if (s.used == s.mixed.size()) {
    s.interleaved.clear();
    s.mixed.clear();
    s.used = 0;
    s.file.AppendBlock(s.interleaved);
    s.encoded.Release(s.file.place());
    const int channels = s.file.channels();
    for (auto frame = s.interleaved.begin(); frame != s.interleaved.end(); frame += channels)
      s.mixed.push_back(std::accumulate(frame, frame + channels, 0.0F) / static_cast<float>(channels));
  }
  const bool ended = s.mixed.empty();
  if (!s.resampler) {
    signal.insert(signal.end(), s.mixed.begin(), s.mixed.end());
    s.used = s.mixed.size();
    return !ended;
  }
  // Null input makes the resampler give up what it has held back.
  const size_t have = signal.size();
  size_t taken = 0, given = 0;
  signal.resize(have + kBlock);
  CheckResampler(soxr_process(s.resampler.get(), ended ? nullptr : &s.mixed[s.used], s.mixed.size() - s.used,
                              &taken, &signal[have], kBlock, &given));
  signal.resize(have + given);
  s.used += taken;
  return !ended || given > 0;
}

}  // namespace jebena
