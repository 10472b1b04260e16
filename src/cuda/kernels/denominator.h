// The forward-backward pass of the denominator; compute/cpu/denominator.inc has the formulas and the symbols.
//
// A lane has a sequence and a warp a state, so a warp reads each arc once and its values in one piece. A
// frame is one launch in each direction. Its blocks leave parts of the sum over the states, which those of
// the next frame add up for themselves, so a and b' are stored as they are and rescaled as they are read.
// With both kept for all frames, the posteriors are a single launch in which each pdf gathers its arcs.
#pragma once

#include "cuda/kernels/patterns.h"

namespace jebena::gpu {

// In a list by state, `state` is at the other end and `other` is the pdf. In one by pdf they are the two
// ends.
struct alignas(16) HmmArc {
  int state, other;
  float probability, start;  // The latter is that of `state`.
};

// Matrices have a column for each sequence, and rows by time and then by state, pdf or block.
struct DenominatorPass {
  JEBENA_KERNEL int Sequence() const { return blockIdx.y * kWarp + threadIdx.x; }
  JEBENA_KERNEL bool IsLive() const { return Sequence() < sequences; }
  // For the loop over this thread's states.
  JEBENA_KERNEL int FirstState() const { return IsLive() ? blockIdx.x * kTileRows + threadIdx.y : states; }

  JEBENA_KERNEL float AddParts(In parts, int t) const {
    float sum = 0;
    JEBENA_UNROLL_BY(4)
    for (int block = IsLive() ? threadIdx.y : blocks; block < blocks; block += kTileRows)
      sum += parts(t * blocks + block, Sequence());
    return DownTile<0>(sum);
  }
  JEBENA_KERNEL void LeavePart(float share, Out parts, int t) const {
    const float sum = DownTile<1>(share);
    if (threadIdx.y == 0 && IsLive()) parts(t * blocks + blockIdx.x, Sequence()) = sum;
  }

  int sequences, frames, states, pdfs, blocks;
  float leak;
  Table<float> start;
  Out x, a, b, a_parts, b_parts;
  Out z, leaked;  // By time, the sums of a and of start * b'.
};

// For kernels whose block turns a square of 32 pdfs and 32 sequences of one frame.
struct PdfSquare {
  using Values = float[kWarp][kWarp + 1];  // The spare column spreads a column over all banks.

  JEBENA_KERNEL explicit PdfSquare(int pdfs)
      : t(blockIdx.x / Pieces(pdfs, kWarp)),
        pdf(blockIdx.x % Pieces(pdfs, kWarp) * kWarp),
        sequence(blockIdx.y * kWarp) {}

  int t, pdf, sequence;
};

struct DenominatorLikelihoods {
  JEBENA_KERNEL void operator()() const {
    const PdfSquare corner(p.pdfs);
    auto& values = Shared<PdfSquare::Values, 0>();
    const int lane = threadIdx.x;
    for (int i = threadIdx.y; i < kWarp && corner.sequence + i < p.sequences; i += kTileRows) {
      if (corner.pdf + lane >= p.pdfs) break;
      const float score = scores(corner.t * p.sequences + corner.sequence + i, corner.pdf + lane);
      values[i][lane] = expf(Clamp(score, -limit, limit));
    }
    SyncBlock();
    for (int i = threadIdx.y; i < kWarp && corner.pdf + i < p.pdfs && p.IsLive(); i += kTileRows)
      p.x(corner.t * p.pdfs + corner.pdf + i, p.Sequence()) = values[lane][i];
  }

  DenominatorPass p;
  In scores;
  float limit;
};

// Writes a(t).
struct DenominatorForward {
  JEBENA_KERNEL void operator()() const {
    const int s = p.Sequence();
    const float inverse = t == 0 ? 0 : 1 / p.AddParts(p.a_parts, t - 1);
    float share = 0;
    for (int j = p.FirstState(); j < p.states; j += p.blocks * kTileRows) {
      const float value = t == 0 ? p.start[j] : AlongArcs(j, s, inverse);
      p.a(t * p.states + j, s) = value;
      share += value;
    }
    p.LeavePart(share, p.a_parts, t);
  }

  JEBENA_KERNEL float AlongArcs(int j, int s, float inverse) const {
    const In before = p.a.Rows((t - 1) * p.states, p.states), x = p.x.Rows((t - 1) * p.pdfs, p.pdfs);
    float sum = 0;
    JEBENA_UNROLL_BY(4)
    for (int i = incoming.first[j], end = incoming.first[j + 1]; i < end; ++i) {
      const HmmArc arc = incoming.items[i];
      const float from = fmaf(before(arc.state, s), inverse, p.leak * arc.start);
      sum = fmaf(x(arc.other, s) * arc.probability, from, sum);
    }
    return sum;
  }

  DenominatorPass p;
  Lists<HmmArc> incoming;
  int t;
};

// Writes b'(t).
struct DenominatorBackward {
  JEBENA_KERNEL void operator()() const {
    const int s = p.Sequence();
    const float leaked = t == p.frames ? 0 : p.leak * p.AddParts(p.b_parts, t + 1);
    float share = 0;
    for (int i = p.FirstState(); i < p.states; i += p.blocks * kTileRows) {
      const float value = t == p.frames ? at_the_end : AlongArcs(i, s, leaked) / p.z(t + 1, s);
      p.b(t * p.states + i, s) = value;
      share = fmaf(value, p.start[i], share);
    }
    p.LeavePart(share, p.b_parts, t);
  }

  JEBENA_KERNEL float AlongArcs(int state, int s, float leaked) const {
    const In later = p.b.Rows((t + 1) * p.states, p.states), x = p.x.Rows(t * p.pdfs, p.pdfs);
    float sum = 0;
    JEBENA_UNROLL_BY(4)
    for (int i = outgoing.first[state], end = outgoing.first[state + 1]; i < end; ++i) {
      const HmmArc arc = outgoing.items[i];
      sum = fmaf(x(arc.other, s) * arc.probability, later(arc.state, s) + leaked, sum);
    }
    return sum;
  }

  DenominatorPass p;
  Lists<HmmArc> outgoing;
  int t;
  float at_the_end;
};

// A block for each time from `first`.
struct DenominatorSums {
  JEBENA_KERNEL void operator()() const {
    const int t = first + blockIdx.x;
    const float sum = p.AddParts(parts, t);
    if (threadIdx.y == 0 && p.IsLive()) sums(t, p.Sequence()) = sum;
  }

  DenominatorPass p;
  int first;
  In parts;
  Out sums;
};

struct DenominatorPosteriors {
  JEBENA_KERNEL void operator()() const {
    const PdfSquare corner(p.pdfs);
    auto& values = Shared<PdfSquare::Values, 0>();
    const int lane = threadIdx.x;
    for (int i = threadIdx.y; i < kWarp && corner.pdf + i < p.pdfs && p.IsLive(); i += kTileRows)
      values[lane][i] = Posterior(corner.t, corner.pdf + i, p.Sequence());
    SyncBlock();
    for (int i = threadIdx.y; i < kWarp && corner.sequence + i < p.sequences; i += kTileRows) {
      if (corner.pdf + lane >= p.pdfs) break;
      gradient(corner.t * p.sequences + corner.sequence + i, corner.pdf + lane) += scale * values[i][lane];
    }
  }

  JEBENA_KERNEL float Posterior(int t, int pdf, int s) const {
    const In now = p.a.Rows(t * p.states, p.states), later = p.b.Rows((t + 1) * p.states, p.states);
    const float inverse = 1 / p.z(t, s), leaked = p.leak * p.leaked(t + 1, s);
    float sum = 0;
    JEBENA_UNROLL_BY(4)
    for (int i = by_pdf.first[pdf], end = by_pdf.first[pdf + 1]; i < end; ++i) {
      const HmmArc arc = by_pdf.items[i];
      const float from = fmaf(now(arc.state, s), inverse, p.leak * arc.start);
      sum = fmaf(from * arc.probability, later(arc.other, s) + leaked, sum);
    }
    return sum * (p.x(t * p.pdfs + pdf, s) / p.z(t + 1, s));
  }

  DenominatorPass p;
  Lists<HmmArc> by_pdf;
  float scale;
  Out gradient;
};

}  // namespace jebena::gpu
