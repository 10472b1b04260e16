#include "hub/safetensors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "hub/json.h"

namespace jebena {
namespace {

void ReadBytesAt(const std::string& file, int64_t offset, void* target, int64_t count) {
  std::ifstream in(file, std::ios::binary);
  if (!in.seekg(offset).read(static_cast<char*>(target), count))
    Fail("{} cannot be read, or is cut short", file);
}

// 0 for a type that is not read.
int BytesOfType(const std::string& type) {
  return type == "F32" ? 4 : type == "F16" || type == "BF16" ? 2 : type == "I8" ? 1 : 0;
}

float FromHalf(uint16_t bits) {
  const uint32_t rest = bits & 0x7FFFU;
  // Moved into a float's places, it is 2^112 times too small, subnormal or not.
  const float size = rest < 0x7C00    ? std::bit_cast<float>(rest << 13) * 0x1p112F
                     : rest == 0x7C00 ? INFINITY
                                      : NAN;
  return rest == bits ? size : -size;
}

}  // namespace

Matrix StoredTensor::Read() const {
  if (BytesOfType(type) == 0) Fail("its type is {}, and only F32, F16 and BF16 are read", Excerpt(type));
  const int64_t count = bytes / BytesOfType(type);
  if (count == 0 || count > INT32_MAX) Fail("it has {} values", count);
  const int rows = shape.size() < 2 ? 1 : shape[0];
  Matrix values(rows, static_cast<int>(count / rows));
  if (type == "F32") {
    ReadBytesAt(file, offset, values.data(), bytes);
    return values;
  }
  if (type == "I8") {
    std::vector<int8_t> small(count);
    ReadBytesAt(file, offset, small.data(), bytes);
    std::ranges::copy(small, values.data());
    return values;
  }
  std::vector<uint16_t> halves(count);
  ReadBytesAt(file, offset, halves.data(), bytes);
  const auto from_brain_float = [](uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); };
  std::ranges::transform(halves, values.data(), type == "F16" ? FromHalf : +from_brain_float);
  return values;
}

std::map<std::string, StoredTensor> ListSafetensors(const std::string& file) {
  constexpr uint64_t kLongestHeader = 100'000'000;
  uint64_t length = 0;
  ReadBytesAt(file, 0, &length, sizeof length);
  const auto size = static_cast<int64_t>(std::filesystem::file_size(file));
  if (length > std::min<uint64_t>(kLongestHeader, size - sizeof length)) {
    Fail("{} is no safetensors file, or is cut short; if it came through Git, fetch it with git lfs", file);
  }
  std::string header(length, 0);
  ReadBytesAt(file, sizeof length, header.data(), std::ssize(header));
  const auto start = static_cast<int64_t>(sizeof length + length);

  std::map<std::string, StoredTensor> tensors;
  std::vector<std::pair<int64_t, int64_t>> places;
  for (const auto& [name, entry] : Json::Parse(header, file).Members()) {
    if (name == "__metadata__") continue;
    const std::vector<Json> offsets = entry["data_offsets"].Items();
    if (offsets.size() != 2) entry["data_offsets"].Refuse("and should be a beginning and an end");
    const int64_t begin = offsets[0].Integer(0, INT64_MAX), end = offsets[1].Integer(begin, INT64_MAX);
    if (end > size - start) Fail("{} is cut short, within {}; copy it again", file, Excerpt(name));
    const StoredTensor tensor{file, entry["dtype"].Text(), entry["shape"].Ints(0, INT32_MAX), start + begin,
                              end - begin};
    double bytes = BytesOfType(tensor.type);
    for (const int extent : tensor.shape) bytes *= extent;
    if (BytesOfType(tensor.type) > 0 && bytes != static_cast<double>(tensor.bytes))
      entry["shape"].Refuse(fmt::format("which does not fit {} bytes", tensor.bytes));
    places.emplace_back(begin, end);
    tensors.emplace(name, tensor);
  }
  places.emplace_back(size - start, size - start);
  std::ranges::sort(places);
  for (int64_t reached = 0; const auto& [begin, end] : places) {
    if (begin != std::exchange(reached, end)) Fail("the tensors of {} overlap, or leave a gap", file);
  }
  return tensors;
}

void WriteSafetensors(const std::string& file, const std::map<std::string, FloatTensor>& tensors) {
  nlohmann::json entries = {{"__metadata__", {{"format", "pt"}}}};
  for (size_t offset = 0; const auto& [name, tensor] : tensors) {
    const size_t begin =
        std::exchange(offset, offset + tensor.values.size() * sizeof(float) + tensor.bytes.size());
    entries[name] = {{"dtype", tensor.bytes.empty() ? "F32" : "I8"},
                     {"shape", tensor.shape},
                     {"data_offsets", {begin, offset}}};
  }
  std::string header = entries.dump();
  const uint64_t length = (header.size() + 7) / 8 * 8;
  header.resize(length, ' ');
  Output output(file);
  output.Write({reinterpret_cast<const char*>(&length), sizeof length});
  output.Write(header);
  for (const auto& [name, tensor] : tensors) {
    output.Write({reinterpret_cast<const char*>(tensor.values.data()), tensor.values.size() * sizeof(float)});
    output.Write({reinterpret_cast<const char*>(tensor.bytes.data()), tensor.bytes.size()});
  }
  output.Commit();
}

}  // namespace jebena
