// The cells of Kaldi's LSTM; see PeepholeStep.

struct PeepholeRow {
  enum Block : ptrdiff_t { kIn, kForget, kFresh, kOut, kSquashed };

  float* Gate(Block block) const { return step.gates.RowData(row) + block * step.cells.cols(); }
  template <class At>
  HWY_INLINE Vec Mask(At at, ptrdiff_t which) const {
    return step.masks.empty() ? Splat(step.kept_share)
                              : at.Load(step.masks.RowData(row) + which * step.cells.cols());
  }
  template <class At>
  HWY_INLINE Vec Peephole(At at, int which) const {
    return at.Load(step.peepholes.RowData(which));
  }
  // The derivative by the input of a sigmoid or tanh, given that by its `value`.
  template <class At>
  HWY_INLINE Vec Through(At at, Block block, Vec value, Vec gradient) const {
    const Vec repair = at.Load(step.repair.data() + block * step.cells.cols());
    if (block == kFresh || block == kSquashed)
      return hn::MulAdd(gradient, TanhSlope(value), hn::Mul(repair, value));
    return hn::MulAdd(gradient, SigmoidSlope(value), hn::Mul(repair, hn::MulSub(Splat(2), value, Splat(1))));
  }

  const PeepholeStep& step;
  int row;
};

void PeepholeCells(const PeepholeStep& step, int row) {
  using enum PeepholeRow::Block;
  const PeepholeRow r{step, row};
  ForVectors(step.cells.cols(), [&](auto at) JEBENA_BODY {
    const Vec previous = at.Load(step.previous.RowData(row));
    const Vec i = Sigmoid(hn::MulAdd(r.Peephole(at, 0), previous, at.Load(r.Gate(kIn))));
    const Vec f = Sigmoid(hn::MulAdd(r.Peephole(at, 1), previous, at.Load(r.Gate(kForget))));
    const Vec g = Tanh(at.Load(r.Gate(kFresh)));
    const Vec c = hn::Mul(Splat(step.cell_scale), hn::MulAdd(hn::Mul(r.Mask(at, 1), f), previous,
                                                             hn::Mul(hn::Mul(r.Mask(at, 0), i), g)));
    const Vec o = Sigmoid(hn::MulAdd(r.Peephole(at, 2), c, at.Load(r.Gate(kOut)))), h = Tanh(c);
    at.Store(i, r.Gate(kIn));
    at.Store(f, r.Gate(kForget));
    at.Store(g, r.Gate(kFresh));
    at.Store(o, r.Gate(kOut));
    at.Store(h, r.Gate(kSquashed));
    at.Store(c, step.cells.RowData(row));
    at.Store(hn::Mul(hn::Mul(r.Mask(at, 2), o), h), step.output.RowData(row));
  });
}

void PeepholeCellsBackward(const PeepholeStep& step, int row) {
  using enum PeepholeRow::Block;
  const PeepholeRow r{step, row};
  ForVectors(step.cells.cols(), [&](auto at) JEBENA_BODY {
    const Vec i = at.Load(r.Gate(kIn)), f = at.Load(r.Gate(kForget)), g = at.Load(r.Gate(kFresh));
    const Vec o = at.Load(r.Gate(kOut)), h = at.Load(r.Gate(kSquashed));
    const Vec dm = hn::Mul(at.Load(step.output.RowData(row)), r.Mask(at, 2));
    const Vec by_o = r.Through(at, kOut, o, hn::Mul(dm, h));
    const Vec dc =
        hn::MulAdd(by_o, r.Peephole(at, 2),
                   hn::Add(at.Load(step.cells.RowData(row)), r.Through(at, kSquashed, h, hn::Mul(dm, o))));
    const Vec let_in = hn::Mul(dc, hn::Mul(Splat(step.cell_scale), r.Mask(at, 0)));
    const Vec held = hn::Mul(dc, hn::Mul(Splat(step.cell_scale), r.Mask(at, 1)));
    const Vec by_i = r.Through(at, kIn, i, hn::Mul(let_in, g));
    const Vec by_f = r.Through(at, kForget, f, hn::Mul(held, at.Load(step.previous.RowData(row))));
    at.Store(by_i, r.Gate(kIn));
    at.Store(by_f, r.Gate(kForget));
    at.Store(r.Through(at, kFresh, g, hn::Mul(let_in, i)), r.Gate(kFresh));
    at.Store(by_o, r.Gate(kOut));
    at.Store(hn::MulAdd(by_i, r.Peephole(at, 0), hn::MulAdd(by_f, r.Peephole(at, 1), hn::Mul(held, f))),
             step.cells.RowData(row));
  });
}
