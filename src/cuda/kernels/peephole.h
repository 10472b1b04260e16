// The cells of Kaldi's LSTM, for EachElement. device/sequence_operands.h has the formulas.
#pragma once

#include "cuda/kernels/formulas.h"
#include "cuda/kernels/patterns.h"

namespace jebena::gpu {

struct PeepholeCell {
  enum Block { kIn, kForget, kFresh, kOut, kSquashed };

  JEBENA_KERNEL void operator()(int r, int c) const { backward ? Backward(r, c) : Forward(r, c); }

  JEBENA_KERNEL float& Gate(int r, int c, int block) const { return gates(r, block * cells.cols() + c); }
  JEBENA_KERNEL float Mask(int r, int c, int which) const {
    return masks.empty() ? kept_share : masks(r, which * cells.cols() + c);
  }

  JEBENA_KERNEL void Forward(int r, int c) const {
    const float before = previous(r, c);
    const float i = Gate(r, c, kIn) = Sigmoid(fmaf(peepholes(0, c), before, Gate(r, c, kIn)));
    const float f = Gate(r, c, kForget) = Sigmoid(fmaf(peepholes(1, c), before, Gate(r, c, kForget)));
    const float g = Gate(r, c, kFresh) = tanhf(Gate(r, c, kFresh));
    const float cell = cells(r, c) = cell_scale * fmaf(Mask(r, c, 1) * f, before, Mask(r, c, 0) * i * g);
    const float o = Gate(r, c, kOut) = Sigmoid(fmaf(peepholes(2, c), cell, Gate(r, c, kOut)));
    const float h = Gate(r, c, kSquashed) = tanhf(cell);
    output(r, c) = Mask(r, c, 2) * o * h;
  }

  // Replaces the value of a sigmoid or tanh by the derivative by its input.
  JEBENA_KERNEL float Through(int r, int c, int block, float gradient) const {
    const float push = repair(0, block * cells.cols() + c), value = Gate(r, c, block);
    return Gate(r, c, block) = block == kFresh || block == kSquashed
                                   ? fmaf(gradient, TanhSlope(value), push * value)
                                   : fmaf(gradient, SigmoidSlope(value), push * (2 * value - 1));
  }

  JEBENA_KERNEL void Backward(int r, int c) const {
    const float i = Gate(r, c, kIn), f = Gate(r, c, kForget), g = Gate(r, c, kFresh), o = Gate(r, c, kOut);
    const float dm = output(r, c) * Mask(r, c, 2), by_o = Through(r, c, kOut, dm * Gate(r, c, kSquashed));
    const float dc = cell_scale * fmaf(by_o, peepholes(2, c), cells(r, c) + Through(r, c, kSquashed, dm * o));
    const float let_in = dc * Mask(r, c, 0), held = dc * Mask(r, c, 1);
    const float by_i = Through(r, c, kIn, let_in * g), by_f = Through(r, c, kForget, held * previous(r, c));
    Through(r, c, kFresh, let_in * i);
    cells(r, c) = fmaf(by_i, peepholes(0, c), fmaf(by_f, peepholes(1, c), held * f));
  }
  void Touch(auto& touch) const { touch(peepholes, repair, previous, masks, gates, cells, output); }

  bool backward;
  float kept_share, cell_scale;
  In peepholes, repair, previous, masks;
  Out gates, cells, output;
};

}  // namespace jebena::gpu
