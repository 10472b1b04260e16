#include "feat/audio.h"

#include <sndfile.h>
#include <soxr.h>

#include <cmath>
#include <cstring>
#include <memory>

#include "feat/containers.h"

namespace jebena {
namespace {

constexpr float kFullScale = 32768;
constexpr int64_t kMostSamples = INT32_MAX;

// Lets libsndfile seek in what may have come through a pipe.
struct MemoryFile {
  static MemoryFile& Of(void* self) { return *static_cast<MemoryFile*>(self); }
  static sf_count_t Size(void* self) { return std::ssize(Of(self).bytes); }
  static sf_count_t Tell(void* self) { return Of(self).place; }
  static sf_count_t Seek(sf_count_t offset, int whence, void* self) {
    const sf_count_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? Tell(self) : Size(self);
    if (offset < -base || offset > SF_COUNT_MAX - base) return -1;
    return Of(self).place = base + offset;
  }
  static sf_count_t Read(void* target, sf_count_t count, void* self) {
    count = std::min(count, Size(self) - Tell(self));
    if (count <= 0) return 0;
    std::memcpy(target, Of(self).bytes.data() + Tell(self), count);
    Of(self).place += count;
    return count;
  }

  std::string bytes;
  sf_count_t place = 0;
};

// Reads in blocks, since the length in a header may be unknown or false.
std::vector<float> ReadInterleaved(SNDFILE* file, int channels) {
  const int block = std::max(1, (1 << 14) / channels);
  std::vector<float> values;
  for (sf_count_t got = block; got == block;) {
    const size_t have = values.size();
    if (have > kMostSamples) Fail("the recording has more than 2^31 samples; cut it into parts");
    values.resize(have + static_cast<size_t>(block) * channels);
    got = sf_readf_float(file, values.data() + have, block);
    values.resize(have + got * channels);
    if (sf_error(file) != SF_ERR_NO_ERROR) Fail("the audio is damaged or cut short: {}", sf_strerror(file));
  }
  return values;
}

// `ratio` output samples for each one of the input.
Matrix Stretch(const Matrix& samples, double ratio) {
  const double length = std::round(samples.cols() * ratio);
  if (length * samples.rows() > kMostSamples)
    Fail("the resampled recording would have more than 2^31 samples");
  Matrix result(samples.rows(), static_cast<int>(length));
  for (int channel = 0; channel < samples.rows() && !result.empty(); ++channel) {
    const soxr_error_t failure =
        soxr_oneshot(1, ratio, 1, samples.RowData(channel), samples.cols(), nullptr, result.RowData(channel),
                     result.cols(), nullptr, nullptr, nullptr, nullptr);
    if (failure != nullptr) Fail("cannot resample: {}", failure);
  }
  return result;
}

}  // namespace

Audio DecodeAudio(std::string bytes) {
  if (bytes.empty()) Fail("the file is empty");
  CheckContainerLength(bytes);
  MemoryFile memory{std::move(bytes)};
  SF_VIRTUAL_IO access{MemoryFile::Size, MemoryFile::Seek, MemoryFile::Read, nullptr, MemoryFile::Tell};
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(sf_open_virtual(&access, SFM_READ, &info, &memory),
                                                         sf_close);
  if (!file) {
    Fail("this is not audio that can be read ({}); convert it to WAV or FLAC", sf_strerror(nullptr));
  }
  const std::vector<float> values = ReadInterleaved(file.get(), info.channels);
  const int length = static_cast<int>(values.size() / info.channels);
  if (length < info.frames && info.frames != SF_COUNT_MAX && StatesSampleCount(memory.bytes)) {
    Fail("the audio is cut short: its header promises {} samples, but it holds {}", info.frames, length);
  }

  Audio audio{info.samplerate, Matrix(info.channels, length)};
  bool finite = true;
  for (int channel = 0; channel < info.channels; ++channel) {
    float* row = audio.samples.RowData(channel);
    for (size_t t = 0; t < length; ++t) {
      row[t] = kFullScale * values[t * info.channels + channel];
      finite &= std::isfinite(row[t]);
    }
  }
  if (!finite) Fail("the audio has samples that are not finite");
  return audio;
}

Audio SelectChannel(Audio audio, int channel) {
  const int channels = audio.samples.rows();
  if (channel < -1 || channel >= channels) {
    Fail("there is no channel {}: the audio has {}, counted from 0", channel, channels);
  }
  if (channels == 1) return audio;
  if (channel >= 0) return {audio.rate, Matrix(audio.samples.Rows(channel, 1))};
  Matrix mean(1, audio.samples.cols());
  for (int c = 0; c < channels; ++c) {
    for (int t = 0; t < mean.cols(); ++t) mean(0, t) += audio.samples(c, t) / static_cast<float>(channels);
  }
  return {audio.rate, std::move(mean)};
}

Audio Resample(const Audio& audio, int rate) {
  if (rate == audio.rate) return audio;
  return {rate, Stretch(audio.samples, static_cast<double>(rate) / audio.rate)};
}

Audio ChangeSpeed(const Audio& audio, double factor) {
  if (!(factor >= 0.1 && factor <= 10)) Fail("a speed must be from 0.1 to 10, not {}", factor);
  if (factor == 1) return audio;
  return {audio.rate, Stretch(audio.samples, 1 / factor)};
}

Audio Codec<Audio>::Read(Reader& in) {
  const bool inside_archive = in.source()->pubseekoff(0, std::ios_base::cur, std::ios_base::in) > 0;
  if (inside_archive) return DecodeAudio(ReadEmbeddedWav(in));
  std::string bytes;
  char block[1 << 14];
  while (const std::streamsize got = in.source()->sgetn(block, sizeof block)) bytes.append(block, got);
  return DecodeAudio(std::move(bytes));
}

void Codec<Audio>::Write(Writer& out, const Audio& value) {
  const int channels = value.samples.rows();
  std::vector<int16_t> codes(value.samples.values().size());
  for (int channel = 0; channel < channels; ++channel) {
    const float* row = value.samples.RowData(channel);
    for (size_t t = 0; t < value.samples.cols(); ++t) {
      codes[t * channels + channel] = To16Bits(row[t]);
    }
  }
  WriteWav(out, value.rate, channels, codes);
}

}  // namespace jebena
