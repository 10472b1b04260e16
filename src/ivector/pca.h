// Principal component analysis.
#pragma once

#include <cstdint>
#include <vector>

#include "matrix/matrix.h"

namespace jebena {

class PcaStats {
 public:
  int64_t count() const { return count_; }
  // A vector in each row.
  void Add(ConstMatrixView vectors);

  struct Result {
    Matrix transform;  // A direction in each row, that of the largest variance first.
    std::vector<double> variances;
  };
  // With `center`, the transform has a last column of offsets that take the mean to zero.
  Result Estimate(bool center, bool whiten) const;

 private:
  int64_t count_ = 0;
  std::vector<double> sum_;
  DoubleMatrix scatter_;
};

}  // namespace jebena
