#include "matrix/compressed_matrix.h"

#include <array>
#include <cmath>
#include <cstring>

#include "base/text.h"
#include "matrix/matrix_io.h"

namespace jebena {
namespace {

constexpr std::array<const char*, 3> kFormatTokens = {"CM", "CM2", "CM3"};
constexpr std::array<int, 4> kQuantileCodes = {0, 64, 192, 255};
constexpr int kTopOfTwoBytes = 65535, kTopOfOneByte = 255;

using PackedQuantiles = std::array<uint16_t, 4>;
using Quantiles = std::array<float, 4>;

// The precision of each step here and below is part of the format: other roundings give other bytes.
int Quantise(float value, float minimum, float range, int top) {
  return static_cast<int>(std::clamp((value - minimum) / range, 0.0F, 1.0F) * static_cast<float>(top) +
                          0.499);
}

Quantiles Unpack(const PackedQuantiles& packed, float minimum, float range) {
  Quantiles quantiles;
  for (int i = 0; i < 4; ++i) {
    quantiles[i] = minimum + range * (1.0F / kTopOfTwoBytes) * static_cast<float>(packed[i]);
  }
  return quantiles;
}

uint8_t CodeBetween(const Quantiles& q, float value) {
  const int piece = value < q[1] ? 0 : value < q[2] ? 1 : 2;
  const int steps = kQuantileCodes[piece + 1] - kQuantileCodes[piece];
  const float width = q[piece + 1] - q[piece];
  const float share = width > 0 ? std::clamp((value - q[piece]) / width, 0.0F, 1.0F) : 0;
  return kQuantileCodes[piece] + static_cast<int>(share * static_cast<float>(steps) + 0.5);
}

float ValueBetween(const Quantiles& q, int code) {
  constexpr std::array<double, 3> kStep = {1 / 64.0, 1 / 128.0, 1 / 63.0};
  const int piece = static_cast<int>(code > kQuantileCodes[1]) + static_cast<int>(code > kQuantileCodes[2]);
  const float rise = (q[piece + 1] - q[piece]) * static_cast<float>(code - kQuantileCodes[piece]);
  return static_cast<float>(q[piece] + rise * kStep[piece]);
}

std::pair<float, float> MinimumAndRange(ConstMatrixView matrix, Compression method) {
  float least = matrix(0, 0), most = least;
  for (int r = 0; r < matrix.rows(); ++r) {
    for (const float value : matrix.Row(r)) {
      if (!std::isfinite(value)) Fail("cannot compress a matrix that holds {} (in row {})", value, r);
      least = std::min(least, value);
      most = std::max(most, value);
    }
  }
  if (method == Compression::kTwoByteSignedInteger) return {-32768, kTopOfTwoBytes};
  if (method == Compression::kOneByteUnsignedInteger) return {0, kTopOfOneByte};
  if (method == Compression::kOneByteZeroToOne) return {0, 1};
  if (most == least) most = least + (1 + std::abs(least));
  if (!std::isfinite(most - least)) Fail("cannot compress values from {} to {}", least, most);
  return {least, most - least};
}

}  // namespace

Compression CompressionFromNumber(int number) {
  if (number < 1 || number > 7) Fail("the compression method must be 1 to 7, not {}", number);
  return static_cast<Compression>(number);
}

uint64_t CompressedMatrix::DataSize() const {
  const uint64_t values = static_cast<uint64_t>(rows()) * cols();
  if (format_ == kQuantiles) return cols() * sizeof(PackedQuantiles) + values;
  return format_ == kTwoBytes ? 2 * values : values;
}

size_t CompressedMatrix::Place(int row, int column) const {
  if (format_ == kQuantiles)
    return cols() * sizeof(PackedQuantiles) + static_cast<size_t>(column) * rows() + row;
  return (static_cast<size_t>(row) * cols() + column) * (format_ == kTwoBytes ? 2 : 1);
}

CompressedMatrix::CompressedMatrix(ConstMatrixView matrix, Compression method) {
  if (matrix.empty()) return;
  if (method == Compression::kAutomatic) {
    method = matrix.rows() > 8 ? Compression::kSpeechFeature : Compression::kTwoByte;
  }
  format_ = method == Compression::kSpeechFeature ? kQuantiles
            : method < Compression::kOneByte      ? kTwoBytes
                                                  : kOneByte;
  const auto [minimum, range] = MinimumAndRange(matrix, method);
  header_ = {minimum, range, matrix.rows(), matrix.cols()};
  data_.resize(DataSize());
  if (format_ == kQuantiles) {
    for (int c = 0; c < cols(); ++c) CompressColumn(matrix, c);
    return;
  }
  for (int r = 0; r < rows(); ++r) {
    for (int c = 0; c < cols(); ++c) {
      const int code =
          Quantise(matrix(r, c), minimum, range, format_ == kTwoBytes ? kTopOfTwoBytes : kTopOfOneByte);
      std::memcpy(&data_[Place(r, c)], &code, format_ == kTwoBytes ? 2 : 1);
    }
  }
}

void CompressedMatrix::CompressColumn(ConstMatrixView matrix, int column) {
  std::vector<float> values(rows());
  for (int r = 0; r < rows(); ++r) values[r] = matrix(r, column);
  const int quarter = rows() / 4;
  const std::array<int, 4> ranks =
      rows() >= 5 ? std::array{0, quarter, 3 * quarter, rows() - 1} : std::array{0, 1, 2, 3};
  if (rows() >= 5) {
    const auto low = values.begin() + ranks[1], high = values.begin() + ranks[2];
    std::ranges::nth_element(values, high);
    std::nth_element(values.begin(), low, high);
    values.front() = *std::min_element(values.begin(), low);
    values.back() = *std::max_element(high, values.end());
  } else {
    std::ranges::sort(values);
  }
  PackedQuantiles packed;
  for (int i = 0; i < 4; ++i) {
    const int code =
        ranks[i] < rows() ? Quantise(values[ranks[i]], header_.minimum, header_.range, kTopOfTwoBytes) : 0;
    // The codes rise strictly, so that no piece is empty.
    packed[i] = std::clamp(code, i > 0 ? packed[i - 1] + 1 : 0, kTopOfTwoBytes - 3 + i);
  }
  std::memcpy(&data_[column * sizeof packed], packed.data(), sizeof packed);
  const Quantiles quantiles = Unpack(packed, header_.minimum, header_.range);
  for (int r = 0; r < rows(); ++r) data_[Place(r, column)] = CodeBetween(quantiles, matrix(r, column));
}

Matrix CompressedMatrix::Decompress() const {
  Matrix matrix(rows(), cols());
  if (format_ == kQuantiles) {
    for (int c = 0; c < cols(); ++c) {
      PackedQuantiles packed;
      std::memcpy(packed.data(), &data_[c * sizeof packed], sizeof packed);
      const Quantiles quantiles = Unpack(packed, header_.minimum, header_.range);
      const uint8_t* codes = data_.data() + Place(0, c);
      for (int r = 0; r < rows(); ++r) matrix(r, c) = ValueBetween(quantiles, codes[r]);
    }
    return matrix;
  }
  const bool wide = format_ == kTwoBytes;
  const auto step = static_cast<float>(header_.range * (1.0 / (wide ? kTopOfTwoBytes : kTopOfOneByte)));
  for (size_t i = 0; i < matrix.values().size(); ++i) {
    const int code = wide ? data_[2 * i] | data_[2 * i + 1] << 8 : data_[i];
    matrix.data()[i] = header_.minimum + static_cast<float>(code) * step;
  }
  return matrix;
}

CompressedMatrix CompressedMatrix::PaddedRows(int first, int count) const {
  JEBENA_CHECK(rows() > 0 && count > 0);
  CompressedMatrix part;
  part.format_ = format_;
  part.header_ = {header_.minimum, header_.range, count, cols()};
  part.data_.resize(part.DataSize());
  std::copy_n(data_.begin(), Place(0, 0), part.data_.begin());
  for (int c = 0; c < cols(); ++c) {
    for (int r = 0; r < count; ++r) {
      std::copy_n(&data_[Place(std::clamp(first + r, 0, rows() - 1), c)], format_ == kTwoBytes ? 2 : 1,
                  &part.data_[part.Place(r, c)]);
    }
  }
  return part;
}

CompressedMatrix CompressedMatrix::Read(Reader& in) {
  const std::string token = in.Token();
  const auto* known = std::ranges::find(kFormatTokens, token);
  if (known == kFormatTokens.end()) Fail("expected a compressed matrix, found {}", Excerpt(token));
  CompressedMatrix matrix;
  matrix.format_ = static_cast<Format>(known - kFormatTokens.begin());
  matrix.header_ = in.Raw<Header>();
  CheckMatrixSize(matrix.rows(), matrix.cols());
  matrix.data_ = in.RawArray<uint8_t>(matrix.DataSize());
  return matrix;
}

void CompressedMatrix::Write(Writer& out) const {
  if (!out.binary() || rows() == 0) return WriteMatrix(out, Decompress());
  out.Token(kFormatTokens[format_]).Raw(header_).RawArray(data_.data(), data_.size());
}

}  // namespace jebena
