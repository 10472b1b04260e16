// One direction of the MDLSTM over one band of images, a diagonal at a time. MdlstmPass has the formulas. A
// diagonal's products and cells follow each other while its rows are in the cache.

// A product whose operands are read where they lie. Those past an edge must exist, and may hold anything.
struct LooseSteps {
  ptrdiff_t a_row, a_depth, b_depth;
};

// A panel of b stays in the cache while all the rows pass it.
void MultiplyLoose(const float* a, const float* b, LooseSteps steps, ptrdiff_t panel_step, int depth,
                   float beta, MatrixView c) {
  for (int col = 0; col < c.cols(); col += kPanelWidth, b += panel_step) {
    const int cols = std::min(kPanelWidth, c.cols() - col);
    for (int row = 0; row < c.rows(); row += kTileRows) {
      TileFor<Floats, LooseSteps>(c.rows() - row, cols)(1, a + row * steps.a_row, b, steps, depth, beta,
                                                        &c(row, col), c.stride(),
                                                        std::min(kTileRows, c.rows() - row), cols, {});
    }
  }
}

// c = a times the packed weights.
HWY_INLINE void MultiplyByWeights(ConstMatrixView a, const float* panels, MatrixView c) {
  MultiplyLoose(a.data(), panels, {a.stride(), 1, kPanelWidth}, ptrdiff_t{a.cols()} * kPanelWidth, a.cols(),
                0, c);
}

// The parts of a row of the state.
struct PixelState {
  HWY_INLINE PixelState(const MdlstmSweep& s, int place)
      : in(place == kNoRow ? s.zeros : s.state.RowData(place)),
        forget(in + s.dim),
        lambda(forget + s.dim),
        out(lambda + s.dim),
        fresh(out + s.dim),
        cell(fresh + s.dim),
        output(cell + s.dim) {}

  float *in, *forget, *lambda, *out, *fresh, *cell, *output;
};

HWY_INLINE Vec TanhBySigmoid(Vec x) { return hn::MulSub(Sigmoid(hn::Add(x, x)), Splat(2), Splat(1)); }

// A diagonal's rows lie far apart, and the state is too large for the cache, so each pixel's cells fetch what
// a pixel of a later diagonal will need.
HWY_INLINE void PrefetchPixel(const MdlstmSweep& s, int place) {
  if (place >= s.state.rows()) return;
  const auto fetch = [](std::span<const float> row) JEBENA_BODY {
    for (size_t col = 0; col < row.size(); col += kLineFloats) __builtin_prefetch(&row[col], 0, 2);
    __builtin_prefetch(&row.back(), 0, 2);
  };
  fetch(s.state.Row(place));
  fetch(s.x.Row(s.rows[place]));
  if (!s.dy.empty()) fetch(s.dy.Row(s.rows[place]));
}

// [x 1 h(above) h(before)].
HWY_INLINE void GatherInputs(const MdlstmSweep& s, int place, float* inputs) {
  CopyRow(s.x.RowData(s.rows[place]), s.x.cols(), inputs);
  inputs[s.x.cols()] = 1;
  CopyRow(PixelState(s, s.scan->above[place]).output, s.dim, inputs + s.x.cols() + 1);
  CopyRow(PixelState(s, s.scan->before[place]).output, s.dim, inputs + s.x.cols() + 1 + s.dim);
}

HWY_INLINE void MdlstmCells(const MdlstmSweep& s, int place) {
  const PixelState p(s, place), above(s, s.scan->above[place]), before(s, s.scan->before[place]);
  ForVectors(p.out + s.dim - p.in, [&](auto at) JEBENA_BODY { at.Store(Sigmoid(at.Load(p.in)), p.in); });
  ForVectors(s.dim, [&](auto at) JEBENA_BODY {
    const Vec g = TanhBySigmoid(at.Load(p.fresh)), left = at.Load(before.cell);
    const Vec mixed = hn::MulAdd(at.Load(p.lambda), hn::Sub(at.Load(above.cell), left), left);
    at.Store(g, p.fresh);
    at.Store(hn::MulAdd(at.Load(p.forget), mixed, hn::Mul(at.Load(p.in), g)), p.cell);
  });
}

HWY_INLINE void MdlstmOutputs(const MdlstmSweep& s, int place) {
  const PixelState p(s, place);
  ForVectors(s.dim, [&](auto at) JEBENA_BODY {
    at.Store(hn::Mul(at.Load(p.out), TanhBySigmoid(at.Load(p.cell))), p.output);
  });
}

void SweepMdlstm(const MdlstmSweep& s) {
  for (const auto [first, count] : s.band) {
    for (int i = 0; i < count; ++i) GatherInputs(s, first + i, s.inputs.RowData(i));
    MultiplyByWeights(s.inputs.Rows(0, count), s.panels,
                      s.state.Rows(first, count).Cols(0, MdlstmPass::kGates * s.dim));
    for (int i = 0; i < count; ++i) {
      PrefetchPixel(s, first + count + i);
      MdlstmCells(s, first + i);
    }
    for (int i = 0; i < count; ++i) MdlstmOutputs(s, first + i);
  }
}

// What the pixels of a diagonal have had from their two successors: rows of [dh dc]. The last row takes what
// goes to a missing neighbour.
struct Carries {
  HWY_INLINE float* Of(int place) const {
    return rows.RowData(place == kNoRow ? rows.rows() - 1 : place - first);
  }

  MatrixView rows;
  int first;
};

HWY_INLINE void MdlstmCellsBackward(const MdlstmSweep& s, int place, const float* carry,
                                    const Carries& earlier, float* dz) {
  const int dim = s.dim, above = s.scan->above[place], before = s.scan->before[place];
  const PixelState p(s, place);
  const float *above_cell = PixelState(s, above).cell, *before_cell = PixelState(s, before).cell;
  const float* dy = s.dy.RowData(s.rows[place]);
  float *above_dc = earlier.Of(above) + dim, *before_dc = earlier.Of(before) + dim;
  ForVectors(dim, [&](auto at) JEBENA_BODY {
    const Vec i = at.Load(p.in), f = at.Load(p.forget), lambda = at.Load(p.lambda), o = at.Load(p.out);
    const Vec g = at.Load(p.fresh), squashed = TanhBySigmoid(at.Load(p.cell));
    const Vec left = at.Load(before_cell), difference = hn::Sub(at.Load(above_cell), left);
    const Vec dh = hn::MulAdd(at.Load(dy), Splat(1.0F / DiagonalScan::kDirections), at.Load(carry));
    const Vec dc = hn::MulAdd(hn::Mul(dh, o), TanhSlope(squashed), at.Load(carry + dim));
    const Vec kept = hn::Mul(dc, f), from_above = hn::Mul(kept, lambda);
    float* gate = dz;
    for (const Vec value :
         {hn::Mul(hn::Mul(dc, g), SigmoidSlope(i)),
          hn::Mul(hn::Mul(dc, hn::MulAdd(lambda, difference, left)), SigmoidSlope(f)),
          hn::Mul(hn::Mul(kept, difference), SigmoidSlope(lambda)),
          hn::Mul(hn::Mul(dh, squashed), SigmoidSlope(o)), hn::Mul(hn::Mul(dc, i), TanhSlope(g))}) {
      at.Store(value, gate);
      gate += dim;
    }
    at.Store(hn::Add(at.Load(above_dc), from_above), above_dc);
    at.Store(hn::Add(at.Load(before_dc), hn::Sub(kept, from_above)), before_dc);
  });
}

// The reverse of GatherInputs. The pixel's state is no longer needed, and takes the derivative by x.
HWY_INLINE void ScatterInputs(const MdlstmSweep& s, int place, const float* gradient,
                              const Carries& earlier) {
  CopyRow(gradient, s.x.cols(), s.state.RowData(place));
  gradient += s.x.cols() + 1;
  for (float* dh : {earlier.Of(s.scan->above[place]), earlier.Of(s.scan->before[place])}) {
    ForVectors(s.dim, [&](auto at) JEBENA_BODY { at.Store(hn::Add(at.Load(dh), at.Load(gradient)), dh); });
    gradient += s.dim;
  }
}

HWY_INLINE void ZeroRows(MatrixView rows) {
  std::memset(rows.data(), 0, sizeof(float) * rows.rows() * rows.stride());
}

void SweepMdlstmBackward(const MdlstmSweep& s) {
  const int carry_rows = s.carries.rows() / 2;
  Carries now{s.carries.Rows(0, carry_rows), 0}, earlier{s.carries.Rows(carry_rows, carry_rows), 0};
  ZeroRows(s.carries);
  float beta = 0;
  for (int index = static_cast<int>(s.band.size()) - 1, held = 0; index >= 0; --index) {
    const auto [first, count] = s.band[index];
    const DiagonalScan::Diagonal previous = s.band[std::max(index - 1, 0)];
    const int ahead = s.band[std::max(index - 2, 0)].first;
    earlier.first = previous.first;
    ZeroRows(earlier.rows.Rows(0, previous.count));
    for (int i = 0; i < count; ++i) {
      PrefetchPixel(s, ahead + i);
      MdlstmCellsBackward(s, first + i, now.rows.RowData(i), earlier, s.gates.RowData(held + i));
      GatherInputs(s, first + i, s.inputs.RowData(held + i));
    }
    MultiplyByWeights(s.gates.Rows(held, count), s.panels, s.input_gradients.Rows(0, count));
    for (int i = 0; i < count; ++i) ScatterInputs(s, first + i, s.input_gradients.RowData(i), earlier);
    std::swap(now, earlier);

    held += count;
    if (held < MdlstmSweep::kHeldRows && index > 0) continue;
    MultiplyLoose(s.gates.data(), s.inputs.data(), {1, s.gates.stride(), s.inputs.stride()}, kPanelWidth,
                  std::exchange(held, 0), std::exchange(beta, 1), s.gradient);
  }
}
