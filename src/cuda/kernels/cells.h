// The cells of the LSTM and the MDLSTM, for the kernels of recurrence.h. device/device.h has the
// formulas.
#pragma once

#include "cuda/kernels/formulas.h"
#include "cuda/kernels/patterns.h"

namespace jebena::gpu {

// The views have the rows of the step. `previous` has the cells of the sequences that were in the step
// before.
struct LstmCells {
  static constexpr int kSides = 1, kSums = 4;
  static constexpr bool kBackward = false;

  JEBENA_KERNEL int Source(int n, int) const { return n < previous.rows() ? n : kNone; }
  JEBENA_KERNEL void operator()(int, int n, int unit, const float (&sums)[kSums]) const {
    const int dim = h.cols();
    const auto z = [&](int gate) { return gates(n, gate * dim + unit) + sums[gate]; };
    const float i = Sigmoid(z(0)), f = Sigmoid(z(1)), g = tanhf(z(2)), o = Sigmoid(z(3));
    const float c = fmaf(f, n < previous.rows() ? previous(n, unit) : 0, i * g);
    gates(n, unit) = i;
    gates(n, dim + unit) = f;
    gates(n, 2 * dim + unit) = g;
    gates(n, 3 * dim + unit) = o;
    cells(n, unit) = c;
    h(n, unit) = o * tanhf(c);
  }

  In previous;
  Out gates, cells, h;
};

// `carry` brings the derivative by c to the first `carried` sequences, and takes that by c' on.
struct LstmCellsBackward {
  static constexpr int kSides = 1, kSums = 1;
  static constexpr bool kBackward = true;

  JEBENA_KERNEL int Source(int n, int) const { return n < carried ? n : kNone; }
  JEBENA_KERNEL void operator()(int, int n, int unit, const float (&by_h)[kSums]) const {
    const int dim = dh.cols();
    const float i = gates(n, unit), f = gates(n, dim + unit);
    const float g = gates(n, 2 * dim + unit), o = gates(n, 3 * dim + unit);
    const float before = n < previous.rows() ? previous(n, unit) : 0;
    const float squashed = tanhf(cells(n, unit)), gradient = dh(n, unit) + by_h[0];
    const float dc = fmaf(gradient * o, TanhSlope(squashed), n < carried ? carry(n, unit) : 0);
    gates(n, unit) = dc * g * SigmoidSlope(i);
    gates(n, dim + unit) = dc * before * SigmoidSlope(f);
    gates(n, 2 * dim + unit) = dc * i * TanhSlope(g);
    gates(n, 3 * dim + unit) = gradient * squashed * SigmoidSlope(o);
    carry(n, unit) = dc * f;
  }

  In previous, cells, dh;
  int carried;
  Out gates, carry;
};

// An anti-diagonal of all images in all four directions. The rows of the matrices that pass from one
// diagonal to the next are by direction and then by pixel.
struct Diagonal {
  static constexpr int kDirections = 4;
  // The parts of a row of the state.
  enum Part { kIn, kForget, kLambda, kOut, kFresh, kCell, kOutput };
  // The places of a pixel's neighbours, or kNone: above and before it, or else below and after it.
  struct Neighbours {
    int vertical, horizontal;
  };

  JEBENA_KERNEL float& State(int direction, int place, int part, int unit) const {
    return state(direction * pixels + place, part * dim + unit);
  }
  JEBENA_KERNEL float CellOrZero(int direction, int place, int unit) const {
    return place == kNone ? 0 : State(direction, place, kCell, unit);
  }
  // The number of a neighbour within the diagonal that was visited last, or kNone.
  JEBENA_KERNEL int InLast(Neighbours neighbours, int side) const {
    const int place = side == 0 ? neighbours.vertical : neighbours.horizontal;
    return place == kNone ? kNone : place - last_first;
  }
  // What a pixel of that diagonal has left in a matrix.
  JEBENA_KERNEL float From(In left, int direction, int place, int col) const {
    return place == kNone ? 0 : left(direction * last_count + place - last_first, col);
  }

  int dim, pixels;
  int first, count, last_first, last_count;  // Places.
  Table<Neighbours> earlier;
  Out state;
};

struct MdlstmCells {
  static constexpr int kSides = 2, kSums = Diagonal::kCell;
  static constexpr bool kBackward = false;

  JEBENA_KERNEL int Source(int pixel, int side) const { return d.InLast(d.earlier[d.first + pixel], side); }
  JEBENA_KERNEL void operator()(int direction, int pixel, int unit, const float (&sums)[kSums]) const {
    const int place = d.first + pixel;
    const Diagonal::Neighbours from = d.earlier[place];
    float gates[Diagonal::kCell];
    JEBENA_UNROLL
    for (int gate = 0; gate < Diagonal::kCell; ++gate) {
      const float z = d.State(direction, place, gate, unit) + sums[gate];
      gates[gate] = gate == Diagonal::kFresh ? tanhf(z) : Sigmoid(z);
    }
    const float left = d.CellOrZero(direction, from.horizontal, unit);
    const float mixed =
        fmaf(gates[Diagonal::kLambda], d.CellOrZero(direction, from.vertical, unit) - left, left);
    const float c = fmaf(gates[Diagonal::kForget], mixed, gates[Diagonal::kIn] * gates[Diagonal::kFresh]);
    JEBENA_UNROLL
    for (int gate = 0; gate < Diagonal::kCell; ++gate) d.State(direction, place, gate, unit) = gates[gate];
    d.State(direction, place, Diagonal::kCell, unit) = c;
    d.State(direction, place, Diagonal::kOutput, unit) = gates[Diagonal::kOut] * tanhf(c);
  }

  Diagonal d;
};

// Turns the gates into dz. A row of `by_c` and `next_by_c` has a pixel's derivatives by c above and c before
// it.
struct MdlstmCellsBackward {
  static constexpr int kSides = 2, kSums = 1;
  static constexpr bool kBackward = true;

  JEBENA_KERNEL int Source(int pixel, int side) const { return d.InLast(later[d.first + pixel], side); }
  JEBENA_KERNEL void operator()(int direction, int pixel, int unit, const float (&by_h)[kSums]) const {
    const int place = d.first + pixel, r = direction * d.count + pixel;
    const Diagonal::Neighbours from = d.earlier[place], to = later[place];
    const auto state = [&](int part) -> float& { return d.State(direction, place, part, unit); };
    const float received =
        d.From(by_c, direction, to.vertical, unit) + d.From(by_c, direction, to.horizontal, d.dim + unit);
    const float i = state(Diagonal::kIn), f = state(Diagonal::kForget), lambda = state(Diagonal::kLambda);
    const float o = state(Diagonal::kOut), g = state(Diagonal::kFresh),
                squashed = tanhf(state(Diagonal::kCell));
    const float left = d.CellOrZero(direction, from.horizontal, unit);
    const float difference = d.CellOrZero(direction, from.vertical, unit) - left;
    const float dh = fmaf(dy(rows(direction, place), unit), 1.0F / Diagonal::kDirections, by_h[0]);
    const float dc = fmaf(dh * o, TanhSlope(squashed), received), kept = dc * f;
    state(Diagonal::kIn) = dc * g * SigmoidSlope(i);
    state(Diagonal::kForget) = dc * fmaf(lambda, difference, left) * SigmoidSlope(f);
    state(Diagonal::kLambda) = kept * difference * SigmoidSlope(lambda);
    state(Diagonal::kOut) = dh * squashed * SigmoidSlope(o);
    state(Diagonal::kFresh) = dc * i * TanhSlope(g);
    next_by_c(r, unit) = kept * lambda;
    next_by_c(r, d.dim + unit) = kept - kept * lambda;
  }

  Diagonal d;
  Table<Diagonal::Neighbours> later;
  DeviceView<const int> rows;  // Of dy, by direction and place.
  In dy, by_c;
  Out next_by_c;
};

}  // namespace jebena::gpu
