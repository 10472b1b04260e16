// The kernels of fused attention and layer norm. attention.cc and Device have the formulas.

HWY_INLINE void ClearBeside(ColumnRange range, std::span<float> row) {
  std::ranges::fill(row.first(range.first), 0);
  std::ranges::fill(row.subspan(range.end), 0);
}

void WeighKeys(float scale, ColumnRange range, std::span<float> row, float& top, float& sum,
               std::span<float> y) {
  constexpr float kLowest = -1e30F;
  ClearBeside(range, row);
  float* x = row.data() + range.first;
  const int cols = range.end - range.first;
  if (cols == 0) return;
  Vec largest = Splat(std::max(top, kLowest)), added = Splat(0);
  ForVectors(cols, [&](auto at) JEBENA_BODY { largest = hn::Max(largest, at.Load(x, kLowest)); });
  largest = hn::MaxOfLanes(kWide, largest);
  const auto weight_of = [&](Vec score) JEBENA_BODY {
    return PowerOfTwo(hn::Mul(hn::Sub(score, largest), Splat(scale * kLog2OfE)));
  };
  ForVectors(cols, [&](auto at) JEBENA_BODY {
    const Vec weight = weight_of(at.Load(x, -INFINITY));
    at.Store(weight, x);
    added = hn::Add(added, weight);
  });
  const Vec fading = weight_of(Splat(top));
  ForVectors(static_cast<int>(y.size()),
             [&](auto at) JEBENA_BODY { at.Store(hn::Mul(at.Load(y.data()), fading), y.data()); });
  top = hn::GetLane(largest);
  sum = sum * hn::GetLane(fading) + SumLanes(added);
}

void WeighKeysBackward(float scale, ColumnRange range, float log_sum, float mean, std::span<float> row,
                       std::span<float> gradient) {
  ClearBeside(range, row);
  ClearBeside(range, gradient);
  float *x = row.data() + range.first, *dx = gradient.data() + range.first;
  ForVectors(range.end - range.first, [&](auto at) JEBENA_BODY {
    const Vec weight = PowerOfTwo(hn::MulSub(at.Load(x), Splat(scale * kLog2OfE), Splat(log_sum * kLog2OfE)));
    at.Store(weight, x);
    at.Store(hn::Mul(weight, hn::MulSub(at.Load(dx), Splat(scale), Splat(mean * scale))), dx);
  });
}

void LayerNorm(float epsilon, ConstMatrixView parameters, ConstMatrixView x, MatrixView y, MatrixView kept) {
  const float *gain = parameters.RowData(0), *offset = parameters.RowData(1),
              share = 1 / static_cast<float>(x.cols());
  for (int r = 0; r < x.rows(); ++r) {
    const float* row = x.RowData(r);
    float* out = y.RowData(r);
    Vec sum = Splat(0), squares = Splat(0);
    ForVectors(x.cols(), [&](auto at) JEBENA_BODY { sum = hn::Add(sum, at.Load(row)); });
    const float mean = kept(r, 0) = share * SumLanes(sum);
    ForVectors(x.cols(), [&](auto at) JEBENA_BODY {
      const Vec centred = hn::Sub(at.Load(row, mean), Splat(mean));
      squares = hn::MulAdd(centred, centred, squares);
    });
    const float factor = kept(r, 1) = 1 / std::sqrt(share * SumLanes(squares) + epsilon);
    ForVectors(x.cols(), [&](auto at) JEBENA_BODY {
      at.Store(hn::MulAdd(hn::Mul(hn::Sub(at.Load(row), Splat(mean)), Splat(factor)), at.Load(gain),
                          at.Load(offset)),
               out);
    });
  }
}

// With u the standardised x and g = gain dy:  dx = factor (g - mean(g) - u mean(u g)).
void LayerNormBackward(const float* gain, ConstMatrixView x, ConstMatrixView kept, ConstMatrixView dy,
                       MatrixView dx, MatrixView sums) {
  float *by_gain = sums.RowData(0), *by_offset = sums.RowData(1);
  const float share = 1 / static_cast<float>(x.cols());
  for (int r = 0; r < x.rows(); ++r) {
    const float *row = x.RowData(r), *given = dy.RowData(r);
    float* out = dx.RowData(r);
    const Vec mean = Splat(kept(r, 0)), factor = Splat(kept(r, 1));
    const auto u = [&](auto at) JEBENA_BODY { return hn::Mul(hn::Sub(at.Load(row), mean), factor); };
    const auto g = [&](auto at) JEBENA_BODY { return hn::Mul(at.Load(given), at.Load(gain)); };
    Vec plain = Splat(0), along = Splat(0);
    ForVectors(x.cols(), [&](auto at) JEBENA_BODY {
      const Vec standard = u(at), gradient = at.Load(given);
      plain = hn::Add(plain, g(at));
      along = hn::MulAdd(standard, g(at), along);
      at.Store(hn::MulAdd(standard, gradient, at.Load(by_gain)), by_gain);
      at.Store(hn::Add(gradient, at.Load(by_offset)), by_offset);
    });
    plain = Splat(share * SumLanes(plain)), along = Splat(share * SumLanes(along));
    ForVectors(x.cols(), [&](auto at) JEBENA_BODY {
      at.Store(hn::Mul(hn::NegMulAdd(u(at), along, hn::Sub(g(at), plain)), factor), out);
    });
  }
}
