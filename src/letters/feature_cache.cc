#include "letters/feature_cache.h"

#include <filesystem>
#include <fstream>

#include "base/files.h"
#include "base/log.h"
#include "matrix/linalg.h"

namespace jebena {
namespace {

// Part of every name. Change it with the layout below, or with any bit of the features.
constexpr std::string_view kCacheVersion = "Jebena's feature cache, version 1";

// The values follow it.
struct Header {
  ContentHash Checksum(const ContentHash& audio) const {
    return audio.With({reinterpret_cast<const char*>(this), offsetof(Header, checksum)});
  }

  AudioFacts facts;
  int32_t rows = 0, cols = 0, unused = 0;
  ContentHash values, checksum;
};
static_assert(std::has_unique_object_representations_v<Header>);
static_assert(std::has_unique_object_representations_v<Finding>);

template <class T>
std::string_view BytesOf(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

std::string_view BytesOf(const Matrix& matrix) { return BytesOf(matrix.values()); }

std::optional<Header> ReadHeader(std::ifstream& file, const ContentHash& audio) {
  Header header;
  if (!file.read(reinterpret_cast<char*>(&header), sizeof header)) return std::nullopt;
  return header.checksum == header.Checksum(audio) ? std::optional(header) : std::nullopt;
}

}  // namespace

// Machines with different BLAS kernels differ in the last bits, so each kind has its own entries.
FeatureCache::FeatureCache(std::string folder, const FeatureSettings& settings)
    : folder_(std::move(folder)),
      settings_(ContentHash().With(kCacheVersion).With(settings.ToString()).With(BlasKernelName())) {
  if (!is_open()) return;
  if (FileExists(folder_) && !std::filesystem::is_directory(folder_)) {
    Fail("the feature cache must be a folder, but {} is a file; give another name", folder_);
  }
  MakeFolder(folder_);
}

std::string FeatureCache::PathOf(const ContentHash& audio) const {
  const std::string name = settings_.With(audio.Hex()).Hex();
  return fmt::format("{}/{}/{}", folder_, name.substr(0, 2), name.substr(2));
}

std::optional<AudioFacts> FeatureCache::Facts(const ContentHash& audio) const {
  if (!is_open()) return std::nullopt;
  std::ifstream file(PathOf(audio), std::ios::binary);
  const std::optional<Header> header = ReadHeader(file, audio);
  return header ? std::optional(header->facts) : std::nullopt;
}

std::optional<Matrix> FeatureCache::Features(const ContentHash& audio) const {
  if (!is_open()) return std::nullopt;
  std::ifstream file(PathOf(audio), std::ios::binary);
  const std::optional<Header> header = ReadHeader(file, audio);
  if (!header) return std::nullopt;
  Matrix features(header->rows, header->cols);
  file.read(reinterpret_cast<char*>(features.data()), std::ssize(BytesOf(features)));
  if (!file || ContentHash().With(BytesOf(features)) != header->values) return std::nullopt;
  return features;
}

void FeatureCache::Store(const ContentHash& audio, const AudioFacts& facts, const Matrix& features) const {
  if (!is_open()) return;
  Header header{facts, features.rows(), features.cols(), 0, ContentHash().With(BytesOf(features)), {}};
  header.checksum = header.Checksum(audio);
  Write(audio, BytesOf<Header>({&header, 1}), BytesOf(features));
}

std::optional<std::vector<Finding>> FeatureCache::Findings(const ContentHash& stamp, size_t clips) const {
  if (!is_open()) return std::nullopt;
  std::ifstream file(PathOf(stamp), std::ios::binary);
  ContentHash checksum;
  std::vector<Finding> findings(clips);
  file.read(reinterpret_cast<char*>(&checksum), sizeof checksum);
  file.read(reinterpret_cast<char*>(findings.data()), std::ssize(BytesOf<Finding>(findings)));
  if (!file || stamp.With(BytesOf<Finding>(findings)) != checksum) return std::nullopt;
  return findings;
}

void FeatureCache::Store(const ContentHash& stamp, const std::vector<Finding>& findings) const {
  const ContentHash checksum = stamp.With(BytesOf<Finding>(findings));
  if (is_open()) Write(stamp, BytesOf<ContentHash>({&checksum, 1}), BytesOf<Finding>(findings));
}

void FeatureCache::Write(const ContentHash& key, std::string_view first, std::string_view second) const {
  const std::string path = PathOf(key);
  try {
    MakeFolder(std::filesystem::path(path).parent_path());
    Output output(path);
    output.Write(first);
    output.Write(second);
    output.Commit();
  } catch (const Error& error) {
    if (!warned_.exchange(true))
      Warn("features that cannot be cached will be computed each time: {}", error.what());
  }
}

}  // namespace jebena
