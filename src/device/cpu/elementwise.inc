// Kernels that pass over their matrices once or twice.

// Unlike Max, this keeps a NaN, which must reach the objective to be noticed.
HWY_INLINE Vec Rectified(bool rectify, Vec x) {
  return rectify ? hn::IfThenZeroElse(hn::Lt(x, Splat(0)), x) : x;
}

HWY_INLINE float Dot(const float* a, const float* b, int cols) {
  Vec sum = Splat(0);
  ForVectors(cols, [&](auto at) JEBENA_BODY { sum = hn::MulAdd(at.Load(a), at.Load(b), sum); });
  return SumLanes(sum);
}

// y = alpha x + beta z.
HWY_INLINE void Blend(float alpha, const float* x, float beta, const float* z, float* y, int cols) {
  ForVectors(cols, [&](auto at) JEBENA_BODY {
    const Vec scaled = hn::Mul(at.Load(x), Splat(alpha));
    at.Store(beta == 0 ? scaled : hn::MulAdd(at.Load(z), Splat(beta), scaled), y);
  });
}

void AddScaled(float alpha, ConstMatrixView x, float beta, MatrixView y) {
  for (int r = 0; r < x.rows(); ++r) Blend(alpha, x.RowData(r), beta, y.RowData(r), y.RowData(r), x.cols());
}

void MultiplyElements(ConstMatrixView x, ConstMatrixView mask, MatrixView y) {
  for (int r = 0; r < x.rows(); ++r) {
    ForVectors(x.cols(), [&](auto at) JEBENA_BODY {
      at.Store(hn::Mul(at.Load(x.RowData(r)), at.Load(mask.RowData(r))), y.RowData(r));
    });
  }
}

double SumSquares(ConstMatrixView x) {
  double sum = 0;
  for (int r = 0; r < x.rows(); ++r) sum += Dot(x.RowData(r), x.RowData(r), x.cols());
  return sum;
}

void SumMoments(bool rectify, ConstMatrixView x, MatrixView sums) {
  float *first = sums.RowData(0), *second = sums.RowData(1), *active = sums.RowData(2);
  for (int r = 0; r < x.rows(); ++r) {
    const float* row = x.RowData(r);
    ForVectors(x.cols(), [&](auto at) JEBENA_BODY {
      const Vec value = Rectified(rectify, at.Load(row));
      at.Store(hn::Add(at.Load(first), value), first);
      at.Store(hn::MulAdd(value, value, at.Load(second)), second);
      at.Store(hn::Add(at.Load(active), hn::IfThenElseZero(hn::Gt(value, Splat(0)), Splat(1))), active);
    });
  }
}

void SumGradients(bool rectify, ConstMatrixView x, ConstMatrixView dy, MatrixView sums) {
  float *plain = sums.RowData(0), *weighted = sums.RowData(1);
  for (int r = 0; r < x.rows(); ++r) {
    const float *x_row = x.RowData(r), *dy_row = dy.RowData(r);
    ForVectors(x.cols(), [&](auto at) JEBENA_BODY {
      const Vec gradient = at.Load(dy_row);
      at.Store(hn::Add(at.Load(plain), gradient), plain);
      at.Store(hn::MulAdd(gradient, Rectified(rectify, at.Load(x_row)), at.Load(weighted)), weighted);
    });
  }
}

void MapColumns(const ColumnMap& columns, ConstMatrixView x, ConstMatrixView bypass, float bypass_scale,
                MatrixView y) {
  const ColumnMap map = columns;
  for (int r = 0; r < x.rows(); ++r) {
    const float *x_row = x.RowData(r), *bypass_row = bypass.empty() ? nullptr : bypass.RowData(r);
    float* y_row = y.RowData(r);
    ForVectors(x.cols(), [&](auto at) JEBENA_BODY {
      Vec value = hn::MulAdd(Rectified(map.rectify, at.Load(x_row)), at.Load(map.scale), at.Load(map.offset));
      if (bypass_row != nullptr) value = hn::MulAdd(at.Load(bypass_row), Splat(bypass_scale), value);
      at.Store(value, y_row);
    });
  }
}

void MapColumnsBackward(const ColumnMap& columns, ConstMatrixView x, ConstMatrixView dy, MatrixView dx) {
  const ColumnMap map = columns;
  for (int r = 0; r < x.rows(); ++r) {
    const float *x_row = x.RowData(r), *dy_row = dy.RowData(r);
    float* dx_row = dx.RowData(r);
    ForVectors(x.cols(), [&](auto at) JEBENA_BODY {
      const Vec value = at.Load(x_row);
      Vec gradient = hn::MulAdd(value, at.Load(map.slope), at.Load(map.offset));
      gradient = hn::MulAdd(at.Load(dy_row), at.Load(map.scale), gradient);
      if (map.rectify) gradient = hn::IfThenElseZero(hn::Gt(value, Splat(0)), gradient);
      at.Store(hn::Add(gradient, at.Load(map.repair)), dx_row);
    });
  }
}

void LogSoftmax(ConstMatrixView x, MatrixView y) {
  constexpr float kLowest = -1e30F;
  for (int r = 0; r < x.rows(); ++r) {
    const float* row = x.RowData(r);
    Vec top = Splat(kLowest), sum = Splat(0);
    ForVectors(x.cols(), [&](auto at) JEBENA_BODY { top = hn::Max(top, at.Load(row, kLowest)); });
    top = hn::MaxOfLanes(kWide, top);
    ForVectors(x.cols(), [&](auto at) JEBENA_BODY {
      sum = hn::Add(sum, hn::Exp(kWide, hn::Sub(at.Load(row, kLowest), top)));
    });
    const Vec log_sum = Splat(std::log(SumLanes(sum)));
    ForVectors(x.cols(), [&](auto at) JEBENA_BODY {
      at.Store(hn::Sub(hn::Sub(at.Load(row), top), log_sum), y.RowData(r));
    });
  }
}

void Exponentiate(std::span<float> values) {
  ForVectors(static_cast<int>(values.size()),
             [&](auto at) JEBENA_BODY { at.Store(hn::Exp(kWide, at.Load(values.data())), values.data()); });
}

// dx = dy - exp(y) sum(dy).
void LogSoftmaxBackward(ConstMatrixView y, ConstMatrixView dy, MatrixView dx) {
  for (int r = 0; r < y.rows(); ++r) {
    const float *y_row = y.RowData(r), *dy_row = dy.RowData(r);
    Vec sum = Splat(0);
    ForVectors(y.cols(), [&](auto at) JEBENA_BODY { sum = hn::Add(sum, at.Load(dy_row)); });
    sum = hn::SumOfLanes(kWide, sum);
    ForVectors(y.cols(), [&](auto at) JEBENA_BODY {
      at.Store(hn::NegMulAdd(hn::Exp(kWide, at.Load(y_row)), sum, at.Load(dy_row)), dx.RowData(r));
    });
  }
}

// y = f x with f = (|x|^2 / (n rms^2))^(-1/2), so dx = f dy - f^3 (x . dy) / (n rms^2) x.
HWY_INLINE float NormalizingFactor(float target_rms, const float* x, int cols) {
  constexpr float kFloor = 0x1p-66F;
  return 1 /
         std::sqrt(std::max(Dot(x, x, cols) / (static_cast<float>(cols) * target_rms * target_rms), kFloor));
}

void NormalizeRows(float target_rms, ConstMatrixView x, MatrixView y) {
  for (int r = 0; r < x.rows(); ++r) {
    Blend(NormalizingFactor(target_rms, x.RowData(r), x.cols()), x.RowData(r), 0, nullptr, y.RowData(r),
          x.cols());
  }
}

void NormalizeRowsBackward(float target_rms, ConstMatrixView x, ConstMatrixView dy, MatrixView dx) {
  const float norm = static_cast<float>(x.cols()) * target_rms * target_rms;
  for (int r = 0; r < x.rows(); ++r) {
    const float f = NormalizingFactor(target_rms, x.RowData(r), x.cols());
    const float along = Dot(x.RowData(r), dy.RowData(r), x.cols()) / norm;
    Blend(f, dy.RowData(r), -f * f * f * along, x.RowData(r), dx.RowData(r), x.cols());
  }
}

void Softmax(float scale, ColumnRange range, std::span<float> row) {
  constexpr float kLowest = -1e30F;
  float* x = row.data() + range.first;
  const int cols = range.end - range.first;
  Vec top = Splat(kLowest), sum = Splat(0);
  ForVectors(cols, [&](auto at) JEBENA_BODY { top = hn::Max(top, at.Load(x, kLowest)); });
  top = hn::MaxOfLanes(kWide, top);
  ForVectors(cols, [&](auto at) JEBENA_BODY {
    const Vec power = hn::Exp(kWide, hn::Mul(hn::Sub(at.Load(x, kLowest), top), Splat(scale)));
    at.Store(power, x);
    sum = hn::Add(sum, power);
  });
  Blend(1 / SumLanes(sum), x, 0, nullptr, x, cols);
  std::ranges::fill(row.first(range.first), 0);
  std::ranges::fill(row.subspan(range.end), 0);
}

// dx = scale y (dy - y . dy).
void SoftmaxBackward(float scale, ConstMatrixView y, MatrixView gradient) {
  for (int r = 0; r < y.rows(); ++r) {
    const float* y_row = y.RowData(r);
    float* row = gradient.RowData(r);
    const Vec mean = Splat(Dot(y_row, row, y.cols()));
    ForVectors(y.cols(), [&](auto at) JEBENA_BODY {
      at.Store(hn::Mul(hn::Mul(at.Load(y_row), Splat(scale)), hn::Sub(at.Load(row), mean)), row);
    });
  }
}
