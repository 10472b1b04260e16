// Kaldi's lossy matrices. All have a minimum and a range, which 16-bit or 8-bit codes divide evenly:
//   CM2  16 bits a value, by rows
//   CM3  8 bits a value, by rows
//   CM   per column, four 16-bit codes for its quantiles 0, 25, 75 and 100%; then, by columns, a byte a value
//        that is linear between those quantiles, which stand at 0, 64, 192 and 255
#pragma once

#include <cstdint>
#include <vector>

#include "base/encoding.h"
#include "matrix/matrix.h"

namespace jebena {

// The numbers are those of --compression-method.
enum class Compression {
  kAutomatic = 1,  // kSpeechFeature for more than 8 rows, else kTwoByte
  kSpeechFeature = 2,
  kTwoByte = 3,
  kTwoByteSignedInteger = 4,
  kOneByte = 5,
  kOneByteUnsignedInteger = 6,
  kOneByteZeroToOne = 7,
};
Compression CompressionFromNumber(int number);

class CompressedMatrix {
 public:
  CompressedMatrix() = default;
  explicit CompressedMatrix(ConstMatrixView matrix, Compression method = Compression::kAutomatic);

  int rows() const { return header_.rows; }
  int cols() const { return header_.cols; }
  Matrix Decompress() const;
  // The given rows, with no further loss. Rows before the first or past the last repeat it.
  CompressedMatrix PaddedRows(int first, int count) const;

  // Reads the binary form. Text holds the decompressed values.
  static CompressedMatrix Read(Reader& in);
  void Write(Writer& out) const;

 private:
  enum Format { kQuantiles, kTwoBytes, kOneByte };
  struct Header {
    float minimum = 0, range = 0;
    int32_t rows = 0, cols = 0;
  };

  void CompressColumn(ConstMatrixView matrix, int column);
  uint64_t DataSize() const;
  // Where a value's code begins in data_.
  size_t Place(int row, int column) const;

  Format format_ = kQuantiles;
  Header header_;
  std::vector<uint8_t> data_;
};

}  // namespace jebena
