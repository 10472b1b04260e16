#include "feat/containers.h"

#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

// An id and a size.
constexpr size_t kChunkHeader = 8;
// Writers that cannot seek state a size of about 2^31 or 2^32.
constexpr uint64_t kLeastPlaceholder = 0x7fff0000;

void NeedBytes(std::string_view bytes, uint64_t promised) {
  if (promised > bytes.size()) {
    Fail("the audio is cut short: its header promises {} bytes, but it has {}", promised, bytes.size());
  }
}

uint64_t NumberAt(std::string_view bytes, size_t place, int width, bool big_endian = false) {
  NeedBytes(bytes, place + width);
  uint64_t value = 0;
  for (int i = 0; i < width; ++i) {
    value = value << 8 | static_cast<unsigned char>(bytes[place + (big_endian ? i : width - 1 - i)]);
  }
  return value;
}

// ALSA's S24_LE puts 24 bits at the low end of 32, where WAV has them at the high end. Every decoder makes
// noise or silence of that.
void RefuseLowAlignedSamples(std::string_view format, std::string_view samples) {
  constexpr uint64_t kPcm = 1, kExtensible = 0xfffe;
  constexpr size_t kPlainSize = 16, kExtendedSize = 20, kBytesSeen = 1 << 20;
  if (format.size() < kPlainSize || NumberAt(format, 12, 2) != 4 * NumberAt(format, 2, 2)) return;
  const uint64_t kind = NumberAt(format, 0, 2);
  bool low = kind == kPcm && NumberAt(format, 14, 2) == 24;
  if (kind == kExtensible && format.size() >= kExtendedSize && NumberAt(format, 18, 2) == 24) {
    // The padding is not zero, and the high byte is never more than a sign.
    samples = samples.substr(0, kBytesSeen);
    for (size_t at = 0; at + 4 <= samples.size(); at += 4) {
      if (samples[at + 3] != '\0' && samples[at + 3] != '\xff') return;
      low |= samples[at] != '\0';
    }
  }
  if (low) {
    Fail(
        "its 24-bit samples are padded to 32 bits in a way that WAV does not allow; record as S24_3LE or "
        "S32_LE");
  }
}

void CheckWav(std::span<char> file) {
  const std::string_view bytes(file.data(), file.size());
  const bool big_endian = bytes.starts_with("RIFX");
  size_t chunk = 12;
  uint64_t size = NumberAt(bytes, chunk + 4, 4, big_endian);
  std::string_view format;
  while (bytes.compare(chunk, 4, "data") != 0) {
    if (bytes.compare(chunk, 4, "fmt ") == 0 && !big_endian)
      format = bytes.substr(chunk + kChunkHeader, size);
    chunk += kChunkHeader + size + size % 2;
    // Leave a layout that we cannot follow to libsndfile.
    if (chunk + kChunkHeader > bytes.size()) return;
    size = NumberAt(bytes, chunk + 4, 4, big_endian);
  }
  const size_t start = chunk + kChunkHeader, present = bytes.size() - start;
  RefuseLowAlignedSamples(format, bytes.substr(start, size));
  if (bytes.starts_with("RF64")) {
    constexpr size_t kLongDataSize = 28;
    return NeedBytes(bytes, start + NumberAt(bytes, kLongDataSize, 8));
  }
  const bool outer_size_is_true = NumberAt(bytes, 4, 4, big_endian) + kChunkHeader == bytes.size();
  const bool streamed = size == 0 ? !outer_size_is_true : size >= kLeastPlaceholder;
  if (!streamed || big_endian) return NeedBytes(bytes, start + size);
  if (bytes.size() > UINT32_MAX) Fail("a streamed WAV file cannot hold more than 4 GB; use FLAC or RF64");
  const auto patch = [&](size_t place, uint32_t value) { std::memcpy(&file[place], &value, sizeof value); };
  patch(4, bytes.size() - kChunkHeader);
  patch(chunk + 4, present);
}

// A text header of lines such as "sample_count -i 16000", whose second line is its own size.
void CheckSphere(std::string_view bytes) {
  const std::vector<std::string> words = SplitWords(bytes.substr(0, bytes.find("end_head")).substr(0, 4096));
  const auto field = [&](std::string_view name) {
    const auto found = std::ranges::find(words, name);
    return words.end() - found > 2 ? TryParse<double>(found[2]).value_or(0) : 0;
  };
  if (std::ranges::any_of(words, [](const std::string& word) { return word.find("shorten") != word.npos; })) {
    Fail("this SPHERE file is compressed with shorten; read it through 'sph2pipe -f wav FILE |'");
  }
  const double header = words.size() > 1 ? TryParse<double>(words[1]).value_or(0) : 0;
  const double size = header + field("sample_count") * field("channel_count") * field("sample_n_bytes");
  if (size > 0 && size < 0x1p63) NeedBytes(bytes, static_cast<uint64_t>(size));
}

// Pages state their own sizes, and the last of a stream is marked. Returns whether another stream follows
// one.
bool CheckOgg(std::string_view bytes) {
  constexpr size_t kFlags = 5, kSegmentCount = 26;
  constexpr uint64_t kBeginningOfStream = 2, kEndOfStream = 4;
  bool ended = false, joined = false;
  for (size_t page = 0; bytes.substr(page).starts_with("OggS");) {
    const uint64_t flags = NumberAt(bytes, page + kFlags, 1);
    joined |= ended && (flags & kBeginningOfStream) != 0;
    ended = (flags & kEndOfStream) != 0;
    const size_t segments = NumberAt(bytes, page + kSegmentCount, 1), sizes = page + kSegmentCount + 1;
    page = sizes + segments;
    for (size_t i = 0; i < segments; ++i) page += NumberAt(bytes, sizes + i, 1);
    NeedBytes(bytes, page);
  }
  if (!ended) Fail("the audio is cut short: the Ogg stream has no last page");
  return joined;
}

}  // namespace

void CheckContainerLength(std::span<char> file) {
  const std::string_view bytes(file.data(), file.size());
  if (bytes.starts_with("RIFF") || bytes.starts_with("RIFX") || bytes.starts_with("RF64")) {
    CheckWav(file);
  } else if (bytes.starts_with("NIST_1A")) {
    CheckSphere(bytes);
  } else if (bytes.starts_with("OggS")) {
    CheckOgg(bytes);
  } else if (bytes.starts_with("FORM")) {  // AIFF
    const uint64_t size = NumberAt(bytes, 4, 4, true);
    if (size < 0x7f000000) NeedBytes(bytes, kChunkHeader + size);
  } else if (bytes.starts_with(".snd")) {  // Sun
    const uint64_t size = NumberAt(bytes, 8, 4, true);
    if (size < kLeastPlaceholder) NeedBytes(bytes, NumberAt(bytes, 4, 4, true) + size);
  } else if (bytes.starts_with("riff")) {  // Wave64
    const uint64_t size = NumberAt(bytes, 16, 8);
    if (size < INT64_MAX) NeedBytes(bytes, size);
  }
}

bool IsJoinedOgg(std::string_view bytes) { return bytes.starts_with("OggS") && CheckOgg(bytes); }

std::string ReadEmbeddedWav(Reader& in) {
  std::string bytes(kChunkHeader, 0);
  in.Bytes(bytes.data(), bytes.size());
  const uint64_t size = NumberAt(bytes, 4, 4);
  if (!bytes.starts_with("RIFF") || size == 0 || size >= kLeastPlaceholder) {
    Fail("expected WAV data that states its size, found {}; list audio files with scp:", Excerpt(bytes));
  }
  const std::vector<char> rest = in.RawArray<char>(size);
  return bytes.append(rest.data(), rest.size());
}

void WriteWav(Writer& out, int rate, int channels, std::span<const int16_t> interleaved) {
  constexpr uint32_t kHeaderRest = 36, kFormatSize = 16;
  constexpr uint16_t kPcm = 1, kBits = 16;
  if (interleaved.size_bytes() >= kLeastPlaceholder - kHeaderRest)
    Fail("the audio is too long for a WAV file");
  const auto size = static_cast<uint32_t>(interleaved.size_bytes());
  const auto block = static_cast<uint16_t>(channels * sizeof(int16_t));
  out.Bytes("RIFF").Raw(kHeaderRest + size).Bytes("WAVEfmt ").Raw(kFormatSize).Raw(kPcm);
  out.Raw<uint16_t>(channels)
      .Raw<uint32_t>(rate)
      .Raw(static_cast<uint32_t>(rate) * block)
      .Raw(block)
      .Raw(kBits);
  out.Bytes("data").Raw(size).RawArray(interleaved.data(), interleaved.size());
}

}  // namespace jebena
