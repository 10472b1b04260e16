#pragma once

#include <cstring>

#include "matrix/matrix.h"

namespace jebena::cpu {

// target = source' + beta target, four by four. With a beta of 0 the target is not read.
inline void AddTransposed(ConstMatrixView source, float beta, MatrixView target) {
  using Four = float __attribute__((vector_size(4 * sizeof(float))));
  const auto load = [](const float* from) {
    Four values;
    std::memcpy(&values, from, sizeof(values));
    return values;
  };
  const auto store = [&](Four values, float* to) {
    if (beta != 0) values += beta * load(to);
    std::memcpy(to, &values, sizeof(values));
  };
  const int rows = source.rows() / 4 * 4, cols = source.cols() / 4 * 4;
  for (int r = 0; r < rows; r += 4) {
    for (int c = 0; c < cols; c += 4) {
      const Four p = load(&source(r, c)), q = load(&source(r + 1, c));
      const Four s = load(&source(r + 2, c)), t = load(&source(r + 3, c));
      const Four pq_low = __builtin_shufflevector(p, q, 0, 4, 1, 5),
                 pq_high = __builtin_shufflevector(p, q, 2, 6, 3, 7);
      const Four st_low = __builtin_shufflevector(s, t, 0, 4, 1, 5),
                 st_high = __builtin_shufflevector(s, t, 2, 6, 3, 7);
      store(__builtin_shufflevector(pq_low, st_low, 0, 1, 4, 5), &target(c, r));
      store(__builtin_shufflevector(pq_low, st_low, 2, 3, 6, 7), &target(c + 1, r));
      store(__builtin_shufflevector(pq_high, st_high, 0, 1, 4, 5), &target(c + 2, r));
      store(__builtin_shufflevector(pq_high, st_high, 2, 3, 6, 7), &target(c + 3, r));
    }
  }
  for (int r = 0; r < source.rows(); ++r) {
    for (int c = r < rows ? cols : 0; c < source.cols(); ++c)
      target(c, r) = beta != 0 ? source(r, c) + beta * target(c, r) : source(r, c);
  }
}

}  // namespace jebena::cpu
