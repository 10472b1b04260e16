// A safetensors file: the length of a header, which is JSON, the header, and the tensors' bytes with no gap.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "matrix/matrix.h"

namespace jebena {

struct StoredTensor {
  // With a row for each index of the first axis; a vector is one row. Reads F32, F16, BF16 and I8.
  Matrix Read() const;

  std::string file, type;
  std::vector<int> shape;
  int64_t offset, bytes;  // In the file.
};

// Reads the header alone.
std::map<std::string, StoredTensor> ListSafetensors(const std::string& file);

struct FloatTensor {
  std::vector<int> shape;
  std::vector<float> values;
  std::vector<int8_t> bytes = {};  // In place of the values.
};
void WriteSafetensors(const std::string& file, const std::map<std::string, FloatTensor>& tensors);

}  // namespace jebena
