// The kernels of dropout, norms, windows, the LSTM and descent. Device has the formulas.

// An element's draw is MurmurHash3's 32-bit finaliser of its column, stepped from a key of its row.
void DropElements(float proportion, uint64_t key, int first_row, ConstMatrixView x, MatrixView y) {
  const hn::RebindToUnsigned<decltype(kWide)> words;
  const hn::RebindToSigned<decltype(kWide)> integers;
  const auto threshold = hn::Set(integers, static_cast<int32_t>(double{proportion} * 0x1p31));
  for (int r = 0; r < x.rows(); ++r) {
    const auto row_key = hn::Set(words, static_cast<uint32_t>(MixBits(key + first_row + r)));
    ForVectors(x.cols(), [&](auto at) JEBENA_BODY {
      auto bits = hn::Add(row_key, hn::Mul(hn::Iota(words, at.col), hn::Set(words, 0x9e3779b9)));
      bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<16>(bits)), hn::Set(words, 0x85ebca6b));
      bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<13>(bits)), hn::Set(words, 0xc2b2ae35));
      const auto dropped = hn::Lt(hn::BitCast(integers, hn::ShiftRight<1>(bits)), threshold);
      const Vec kept = hn::Mul(at.Load(x.RowData(r)), Splat(1 / (1 - proportion)));
      at.Store(hn::IfThenZeroElse(hn::RebindMask(kWide, dropped), kept), y.RowData(r));
    });
  }
}

RowSums SumRow(const float* a, const float* b, int cols) {
  Vec plain = Splat(0), product = Splat(0);
  ForVectors(cols, [&](auto at) JEBENA_BODY {
    plain = hn::Add(plain, at.Load(a));
    product = hn::MulAdd(at.Load(a), at.Load(b), product);
  });
  return {SumLanes(plain), SumLanes(product)};
}

void MixRow(float alpha, const float* a, float beta, const float* b, float gamma, float* out, int cols) {
  ForVectors(cols, [&](auto at) JEBENA_BODY {
    at.Store(hn::MulAdd(at.Load(a), Splat(alpha), hn::MulAdd(at.Load(b), Splat(beta), Splat(gamma))), out);
  });
}

void SumScaledRows(std::span<const ScaledRow> rows, float* out, int cols) {
  ForVectors(cols, [&](auto at) JEBENA_BODY {
    Vec sum = Splat(0);
    for (const ScaledRow& row : rows) sum = hn::MulAdd(at.Load(row.values), Splat(row.factor), sum);
    at.Store(sum, out);
  });
}

void Pool(TapTable sources, ConstMatrixView x, MatrixView y, MatrixView winners) {
  const bool largest = !winners.empty();
  for (int r = 0; r < y.rows(); ++r) {
    ForVectors(y.cols(), [&](auto at) JEBENA_BODY {
      Vec result = Splat(largest ? -INFINITY : 0), winner = Splat(0);
      for (int tap = 0; tap < sources.rows(); ++tap) {
        if (sources(tap, r) == kNoRow) continue;
        const Vec value = at.Load(x.RowData(sources(tap, r)));
        const auto beaten = hn::Le(value, result);
        winner = hn::IfThenElse(beaten, winner, Splat(static_cast<float>(tap)));
        result = largest ? hn::IfThenElse(beaten, result, value) : hn::Add(result, value);
      }
      at.Store(largest ? result : hn::Div(result, Splat(static_cast<float>(sources.rows()))), y.RowData(r));
      if (largest) at.Store(winner, winners.RowData(r));
    });
  }
}

void PoolBackward(TapTable readers, ConstMatrixView winners, ConstMatrixView dy, MatrixView dx) {
  const bool largest = !winners.empty();
  for (int r = 0; r < dx.rows(); ++r) {
    ForVectors(dx.cols(), [&](auto at) JEBENA_BODY {
      Vec sum = Splat(0);
      for (int tap = 0; tap < readers.rows(); ++tap) {
        const int reader = readers(tap, r);
        if (reader == kNoRow) continue;
        Vec gradient = at.Load(dy.RowData(reader));
        if (largest) {
          const auto won = hn::Eq(at.Load(winners.RowData(reader)), Splat(static_cast<float>(tap)));
          gradient = hn::IfThenElseZero(won, gradient);
        }
        sum = hn::Add(sum, gradient);
      }
      at.Store(largest ? sum : hn::Div(sum, Splat(static_cast<float>(readers.rows()))), dx.RowData(r));
    });
  }
}

// Four vectors at a time, since each sum waits for its last term.
void Filter(TapTable sources, ConstMatrixView weights, ConstMatrixView bias, ConstMatrixView x,
            MatrixView y) {
  constexpr int kAtOnce = 4;
  for (int r = 0; r < y.rows(); ++r) {
    const auto sum_over = [&](auto... at) JEBENA_BODY {
      Vec sums[] = {(bias.empty() ? Splat(0) : at.Load(bias.data()))...};
      for (int tap = 0; tap < sources.rows(); ++tap) {
        if (sources(tap, r) == kNoRow) continue;
        const float *row = x.RowData(sources(tap, r)), *factors = weights.RowData(tap);
        Vec* sum = sums;
        ((*sum = hn::MulAdd(at.Load(row), at.Load(factors), *sum), ++sum), ...);
      }
      const Vec* sum = sums;
      (at.Store(*sum++, y.RowData(r)), ...);
    };
    int col = 0;
    for (; col + kAtOnce * kLanes <= y.cols(); col += kAtOnce * kLanes)
      sum_over(WholeVector{col}, WholeVector{col + kLanes}, WholeVector{col + 2 * kLanes},
               WholeVector{col + 3 * kLanes});
    for (; col + kLanes <= y.cols(); col += kLanes) sum_over(WholeVector{col});
    if (col < y.cols()) sum_over(PartVector{col, y.cols() - col});
  }
}

void FilterGradient(TapTable sources, ConstMatrixView x, ConstMatrixView dy, MatrixView sums) {
  for (int r = 0; r < dy.rows(); ++r) {
    const float* gradient = dy.RowData(r);
    for (int tap = 0; tap < sources.rows(); ++tap) {
      if (sources(tap, r) == kNoRow) continue;
      const float* row = x.RowData(sources(tap, r));
      float* sum = sums.RowData(tap);
      ForVectors(dy.cols(), [&](auto at) JEBENA_BODY {
        at.Store(hn::MulAdd(at.Load(row), at.Load(gradient), at.Load(sum)), sum);
      });
    }
    float* of_bias = sums.RowData(sources.rows());
    Blend(1, gradient, 1, of_bias, of_bias, dy.cols());
  }
}

void LstmCells(const LstmRow& row) {
  float *in = row.gates, *forget = in + row.gate_step, *fresh = forget + row.gate_step,
        *out = fresh + row.gate_step;
  ForVectors(row.units, [&](auto at) JEBENA_BODY {
    const Vec i = Sigmoid(at.Load(in)), f = Sigmoid(at.Load(forget)), g = Tanh(at.Load(fresh));
    const Vec o = Sigmoid(at.Load(out));
    const Vec c = hn::MulAdd(f, row.previous_cells ? at.Load(row.previous_cells) : Splat(0), hn::Mul(i, g));
    at.Store(i, in);
    at.Store(f, forget);
    at.Store(g, fresh);
    at.Store(o, out);
    at.Store(c, row.cells);
    at.Store(hn::Mul(o, Tanh(c)), row.output);
  });
}

// row.output is dh. `carry` brings the derivative by c from the later step, and takes that by c' on.
void LstmCellsBackward(const LstmRow& row, float* carry) {
  float *in = row.gates, *forget = in + row.gate_step, *fresh = forget + row.gate_step,
        *out = fresh + row.gate_step;
  ForVectors(row.units, [&](auto at) JEBENA_BODY {
    const Vec i = at.Load(in), f = at.Load(forget), g = at.Load(fresh), o = at.Load(out);
    const Vec previous = row.previous_cells ? at.Load(row.previous_cells) : Splat(0);
    const Vec squashed = Tanh(at.Load(row.cells)), dh = at.Load(row.output);
    const Vec dc = hn::MulAdd(hn::Mul(dh, o), TanhSlope(squashed), at.Load(carry));
    at.Store(hn::Mul(hn::Mul(dc, g), SigmoidSlope(i)), in);
    at.Store(hn::Mul(hn::Mul(dc, previous), SigmoidSlope(f)), forget);
    at.Store(hn::Mul(hn::Mul(dc, i), TanhSlope(g)), fresh);
    at.Store(hn::Mul(hn::Mul(dh, squashed), SigmoidSlope(o)), out);
    at.Store(hn::Mul(dc, f), carry);
  });
}

void Descend(Descent d, ConstMatrixView g, MatrixView m, MatrixView v, MatrixView w) {
  for (int r = 0; r < w.rows(); ++r) {
    ForVectors(w.cols(), [&](auto at) JEBENA_BODY {
      const Vec weight = at.Load(w.RowData(r));
      const Vec gradient = hn::MulAdd(weight, Splat(d.decay), hn::Mul(at.Load(g.RowData(r)), Splat(d.scale)));
      Vec step = gradient;
      if (!m.empty()) {
        step = hn::MulAdd(at.Load(m.RowData(r)), Splat(d.first_keep), hn::Mul(gradient, Splat(d.first_take)));
        at.Store(step, m.RowData(r));
        if (d.ahead != 0) step = hn::MulAdd(gradient, Splat(d.ahead), step);
      }
      if (!v.empty()) {
        const Vec taken = hn::Mul(hn::Mul(gradient, gradient), Splat(1 - d.second_keep));
        const Vec square = hn::MulAdd(at.Load(v.RowData(r)), Splat(d.second_keep), taken);
        at.Store(square, v.RowData(r));
        step = hn::Div(step, hn::MulAdd(hn::Sqrt(square), Splat(d.second_scale), Splat(d.epsilon)));
      }
      at.Store(hn::NegMulAdd(step, Splat(d.rate), hn::Mul(weight, Splat(d.shrink))), w.RowData(r));
    });
  }
}
