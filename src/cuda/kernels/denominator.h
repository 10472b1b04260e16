// The forward-backward pass of the denominator; device/cpu/denominator.inc has the formulas and the symbols.
//
// A lane has a sequence, so a warp reads each arc once and its values in one piece. One launch takes a frame
// forwards and a frame backwards. For that the backward pass cannot wait for z, and has a scale of its own:
//
//   b'(T, i) = 1     c(t) = sum_i start(i) b'(t, i)     b(t, i) = b'(t, i) / c(t) + leak
//
// The paths through frame t then add up to n(t) = sum_i a'(t, i) b'(t, i), which divides its posteriors.
// Writing out a'(t) and b(t) shows that n(t - 1) = n(t) z(t) / c(t), and n(T) = 1 + leak sum_i start(i).
//
// Blocks leave parts of z and c, which those of the next frame add up for themselves, so a and b' are stored
// as they are and rescaled as they are read. With both kept for all frames, the posteriors are a single
// launch in which each pdf gathers its arcs.
#pragma once

#include "cuda/kernels/patterns.h"

namespace jebena::gpu {

struct alignas(16) SweptArc {
  // nvcc takes bit fields apart byte by byte.
  constexpr int pdf() const { return pdf_and_last >> 1; }
  constexpr bool is_last() const { return (pdf_and_last & 1) != 0; }

  int state;  // At the end that is read.
  int pdf_and_last;
  float probability, start;  // The latter is that of the arc's source.
};

struct alignas(16) PdfArc {
  int from, to;
  float probability, start;
};

// The rows of one time. From a view of them, nvcc would find each address by a product of 64 bits.
struct FrameRows {
  JEBENA_KERNEL float& operator()(int r, int s) const { return all(first + r, s); }

  Out all;
  int first;
};

// One direction. Matrices have a column for each sequence, and rows by time and then by state or block.
struct DenominatorSweep {
  // In the order of the states that they are added to, with `is_last` on the last of each. Every warp has as
  // many; a state may go on in the next warp, but not in the next block.
  Table<SweptArc> arcs;
  Table<int> first_state;  // By warp.
  Out values, parts;       // a and the parts of z, or b' and those of c.
  Out sums;                // z or c.
};

struct DenominatorPass {
  JEBENA_KERNEL bool IsLive() const { return blockIdx.y * kWarp + threadIdx.x < sequences; }
  // A spare lane repeats the last sequence, and writes nothing.
  JEBENA_KERNEL int Sequence() const { return IsLive() ? blockIdx.y * kWarp + threadIdx.x : sequences - 1; }

  JEBENA_KERNEL float AddParts(In parts, int t) const {
    float sum = 0;
    JEBENA_UNROLL_BY(8)
    for (int block = threadIdx.y; block < blocks; block += kTileRows)
      sum += parts(t * blocks + block, Sequence());
    return DownTile<0>(sum);
  }

  int sequences, frames, states, pdfs, blocks;
  float leak;
  Out x;
  Several<DenominatorSweep, 2> sweeps;  // Forwards, and backwards.
};

// A block turns a square of 32 pdfs and 32 sequences of one frame.
struct DenominatorLikelihoods {
  JEBENA_KERNEL void operator()() const {
    const int t = blockIdx.x / Pieces(p.pdfs, kWarp), pdf = blockIdx.x % Pieces(p.pdfs, kWarp) * kWarp,
              sequence = blockIdx.y * kWarp;
    auto& values = Shared<float[kWarp][kWarp + 1], 0>();  // The spare column spreads a column over all banks.
    const int lane = threadIdx.x;
    for (int i = threadIdx.y; i < kWarp && sequence + i < p.sequences; i += kTileRows) {
      if (pdf + lane >= p.pdfs) break;
      const float score = scores(t * p.sequences + sequence + i, pdf + lane);
      values[i][lane] = expf(Clamp(score, -limit, limit));
    }
    SyncBlock();
    for (int i = threadIdx.y; i < kWarp && pdf + i < p.pdfs && p.IsLive(); i += kTileRows)
      p.x(t * p.pdfs + pdf + i, p.Sequence()) = values[lane][i];
  }

  DenominatorPass p;
  In scores;
  float limit;
};

// For EachElement, over the states and sequences: a(0) and b'(T), with their parts.
struct DenominatorEnds {
  JEBENA_KERNEL void operator()(int state, int s) const {
    const float part = state == 0 ? start_sum : 0;
    p.sweeps[0].values(state, s) = start[state];
    if (state < p.blocks) p.sweeps[0].parts(state, s) = part;
    if (p.sweeps[1].values.empty()) return;
    p.sweeps[1].values(p.frames * p.states + state, s) = 1;
    if (state < p.blocks) p.sweeps[1].parts(p.frames * p.blocks + state, s) = part;
  }

  DenominatorPass p;
  Table<float> start;
  float start_sum;
};

// Writes a(step + 1), or in the grid's second layer b'(T - step - 1).
struct DenominatorFrame {
  // So many arcs' values are loaded at once, which hides their latency; and so many are in shared memory.
  static constexpr int kRun = 8, kStaged = 128;

  // A warp's first state may have begun in earlier warps, so it is stored last.
  struct Progress {
    int first_state, state;
    float first_sum = 0, sum = 0, part = 0;
  };

  JEBENA_KERNEL void operator()() const { blockIdx.z == 1 ? Sweep<true>() : Sweep<false>(); }

  template <bool kBackward>
  JEBENA_KERNEL void Sweep() const {
    const DenominatorSweep& sweep = p.sweeps[kBackward];
    const int from = kBackward ? p.frames - step : step, to = kBackward ? from - 1 : from + 1;
    const int warp = blockIdx.x * kTileRows + threadIdx.y;
    const FrameRows x = {p.x, (kBackward ? to : from) * p.pdfs};
    const FrameRows known = {sweep.values, from * p.states}, next = {sweep.values, to * p.states};
    auto& staged = Shared<SweptArc[kTileRows][kStaged], 2>()[threadIdx.y];
    const auto stage = [&](int first) {
      for (int i = threadIdx.x; i < kStaged && first + i < warp_arcs; i += kWarp)
        staged[i] = sweep.arcs[warp * warp_arcs + first + i];
    };

    stage(0);
    Progress progress{sweep.first_state[warp], sweep.first_state[warp]};
    const float inverse = 1 / p.AddParts(sweep.parts, from);
    for (int i = 0; i < warp_arcs; i += kRun) {
      if (i > 0 && i % kStaged == 0) {
        SyncBlock();
        stage(i);
        SyncBlock();
      }
      AddRun<kBackward>(&staged[i % kStaged], x, known, inverse, next, progress);
    }
    Finish(progress, next, sweep.parts.Rows(to * p.blocks, p.blocks));
  }

  template <bool kBackward>
  JEBENA_KERNEL void AddRun(const SweptArc* arcs, FrameRows x, FrameRows known, float inverse, FrameRows next,
                            Progress& now) const {
    const int s = p.Sequence();
    float terms[kRun];
    JEBENA_UNROLL
    for (int k = 0; k < kRun; ++k) {
      const SweptArc arc = arcs[k];
      const float value = fmaf(known(arc.state, s), inverse, kBackward ? p.leak : p.leak * arc.start);
      terms[k] = x(arc.pdf(), s) * arc.probability * value;
      now.part = fmaf(terms[k], kBackward ? arc.start : 1, now.part);
    }
    JEBENA_UNROLL
    for (int k = 0; k < kRun; ++k) {
      now.sum += terms[k];
      if (!arcs[k].is_last()) continue;
      if (now.state == now.first_state) {
        now.first_sum = now.sum;
      } else if (p.IsLive()) {
        next(now.state, s) = now.sum;
      }
      now.sum = 0;
      ++now.state;
    }
  }

  JEBENA_KERNEL void Finish(const Progress& now, FrameRows next, Out parts) const {
    auto& open_sums = Shared<float[kTileRows][kWarp], 3>();
    auto& open_states = Shared<int[kTileRows], 4>();
    open_sums[threadIdx.y][threadIdx.x] = now.sum;
    if (threadIdx.x == 0) open_states[threadIdx.y] = now.state;
    const float part = DownTile<1>(now.part);
    if (!p.IsLive()) return;
    if (threadIdx.y == 0) parts(blockIdx.x, p.Sequence()) = part;
    if (now.state == now.first_state) return;
    float sum = now.first_sum;
    for (int y = threadIdx.y; y > 0 && open_states[y - 1] == now.first_state; --y)
      sum += open_sums[y - 1][threadIdx.x];
    next(now.first_state, p.Sequence()) = sum;
  }

  DenominatorPass p;
  int warp_arcs, step;
};

// A block for each time and direction.
struct DenominatorSums {
  JEBENA_KERNEL void operator()() const {
    const DenominatorSweep& sweep = p.sweeps[blockIdx.z];
    const float sum = p.AddParts(sweep.parts, blockIdx.x);
    if (threadIdx.y == 0 && p.IsLive()) sweep.sums(blockIdx.x, p.Sequence()) = sum;
  }

  DenominatorPass p;
};

// For EachElement, over one row of sequences: writes 1 / n(t).
struct DenominatorScales {
  JEBENA_KERNEL void operator()(int /*row*/, int s) const {
    double inverse = by_total;
    for (int t = z.rows() - 1; t > 0; --t) {
      // One step of Newton's method, since a division of doubles would spill registers.
      const double by_z = 1 / z(t, s);
      inverse *= c(t, s) * by_z * (2 - z(t, s) * by_z);
      scales(t - 1, s) = static_cast<float>(inverse);
    }
  }

  double by_total;
  In z, c;
  Out scales;
};

// Pdfs differ widely in their numbers of arcs. So the warps of a block share a few pdfs, and each has 32 rows
// of the gradient.
struct DenominatorPosteriors {
  static constexpr int kPdfs = 8;

  JEBENA_KERNEL void operator()() const {
    const int thread = threadIdx.y * kWarp + threadIdx.x, top = blockIdx.y * kBlockThreads,
              left = blockIdx.x * kPdfs;
    const int row = top + thread;
    auto& values = Shared<float[kBlockThreads][kPdfs + 1], 0>();
    for (int i = 0; i < kPdfs && left + i < p.pdfs && row < gradient.rows(); ++i)
      values[thread][i] = Posterior(row / p.sequences, left + i, row % p.sequences);
    SyncBlock();
    const int c = thread % kPdfs;
    for (int r = thread / kPdfs; r < kBlockThreads && top + r < gradient.rows() && left + c < p.pdfs;
         r += kBlockThreads / kPdfs)
      gradient(top + r, left + c) += scale * values[r][c];
  }

  JEBENA_KERNEL float Posterior(int t, int pdf, int s) const {
    const FrameRows now = {p.sweeps[0].values, t * p.states},
                    later = {p.sweeps[1].values, (t + 1) * p.states};
    const float by_z = 1 / p.sweeps[0].sums(t, s), by_c = 1 / p.sweeps[1].sums(t + 1, s);
    float sum = 0;
    JEBENA_UNROLL_BY(4)
    for (int i = by_pdf.first[pdf], end = by_pdf.first[pdf + 1]; i < end; ++i) {
      const PdfArc arc = by_pdf.items[i];
      const float from = fmaf(now(arc.from, s), by_z, p.leak * arc.start);
      sum = fmaf(from * arc.probability, fmaf(later(arc.to, s), by_c, p.leak), sum);
    }
    return sum * (p.x(t * p.pdfs + pdf, s) * scales(t, s));
  }

  DenominatorPass p;
  Lists<PdfArc> by_pdf;
  In scales;
  float scale;
  Out gradient;
};

}  // namespace jebena::gpu
