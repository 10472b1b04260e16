// The grids for the patterns of the kernels. They follow from the shapes alone, and not from the GPU.
#pragma once

#include <bit>
#include <numeric>

#include "cuda/kernels/patterns.h"
#include "cuda/kernels/wide.h"
#include "cuda/queue.h"

namespace jebena::gpu {

constexpr dim3 kTile = {kWarp, kTileRows};
// Threads: a block for each multiprocessor of an H100. Work with fewer at a time is worth dividing further.
constexpr int kFullGpu = 132 * kBlockThreads;

// What differs at every step, such as the factors of an update. Read from memory, it leaves a graph the same.
template <class T>
class Changing {
 public:
  Changing(Queue& queue, const T& value)
      : sent_(queue.Send(&value, queue.is_recording() ? 1 : 0)), given_(queue.is_recording() ? T{} : value) {}

  Argument<T> operator*() const { return {given_, *sent_}; }

 private:
  Buffer<T> sent_;
  T given_;
};

// A block is a warp wide, but narrower over few columns and wider over few rows.
template <class Op>
void ForElements(Queue& queue, int rows, int cols, const Op& op) {
  constexpr int kEnoughThreads = 1 << 19, kMostRows = EachElement<Op>::kMostRows;
  if (rows == 0 || cols == 0) return;
  const auto fit = [](int count, int most) {
    return static_cast<int>(std::bit_ceil<unsigned>(std::min(count, most)));
  };
  const int height = fit(rows, kBlockThreads / fit(cols, kWarp)), width = fit(cols, kBlockThreads / height);
  const int rows_per_thread =
      int64_t{rows} * cols >= kEnoughThreads && rows >= kMostRows * height ? kMostRows : 1;
  const int col_tiles = Pieces(cols, width);
  queue.Launch(col_tiles * Pieces(rows, height * rows_per_thread), dim3(width, height),
               EachElement<Op>{op, rows, cols, col_tiles, rows_per_thread});
}

template <class Op>
void ForElements(Queue& queue, ConstMatrixView shape, const Op& op) {
  ForElements(queue, shape.rows(), shape.cols(), op);
}

template <class Op>
void ForRows(Queue& queue, int rows, const Op& op) {
  if (rows > 0) queue.Launch(Pieces(rows, kTileRows), kTile, EachRow<Op>{op, rows});
}

// Op takes the number of threads that share a row.
template <template <int> class Op, class... Views>
void ForRowsOfAnyLength(Queue& queue, ConstMatrixView first, Views... others) {
  constexpr int kLongRow = 1024;
  if (first.cols() <= kLongRow || first.empty())
    return ForRows(queue, first.rows(), Op<kWarp>{OnDevice(first), OnDevice(others)...});
  queue.Launch(first.rows(), kTile, EachLongRow<Op<kBlockThreads>>{{OnDevice(first), OnDevice(others)...}});
}

// For so many sums of so many terms each: as large as it takes to reach the threads that are wanted.
inline Team TeamFor(int64_t sums, int terms, int wanted_threads) {
  int lanes = 1;
  while (lanes < kWarp && 2 * lanes <= terms && sums * lanes < wanted_threads) lanes *= 2;
  return {lanes};
}

// Each element is a sum of up to so many terms.
template <class Op>
void ForSums(Queue& queue, int rows, int cols, int terms, const Op& op) {
  const Team team = TeamFor(int64_t{rows} * cols, terms, kFullGpu);
  const int row_blocks = Pieces(cols, kBlockThreads / team.lanes);
  queue.Launch(rows * row_blocks, kBlockThreads, EachByTeam<Op>{op, row_blocks, team});
}

// The first half of sums down columns. With no rows there is no launch, and the sums are 0.
template <class Terms>
MatrixBuffer<float> SumInSlabs(Queue& queue, int rows, int cols, const Terms& terms,
                               Purpose purpose = Purpose::kScratch) {
  constexpr int kWantedBlocks = 1024, kLeastRows = 4 * kTileRows;
  const int tiles = Pieces(cols, kWarp);
  const int slab_rows = std::max(Pieces(rows, Pieces(kWantedBlocks, tiles)), kLeastRows);
  const int slabs = Pieces(rows, slab_rows);
  MatrixBuffer<float> parts(queue, slabs * Terms::kKinds, cols, 1, purpose);
  if (slabs > 0) queue.Launch(dim3(tiles, slabs), kTile, SumSlabs<Terms>{terms, rows, slab_rows, *parts});
  return parts;
}

template <class Terms, class Finish>
void SumColumns(Queue& queue, int rows, int cols, const Terms& terms, const Finish& finish) {
  static_assert(Terms::kKinds == Finish::kKinds);
  if (cols == 0) return;
  const MatrixBuffer<float> parts = SumInSlabs(queue, rows, cols, terms);
  queue.Launch(Pieces(cols, kWarp), kTile, FinishColumns<Finish>{finish, *parts});
}

// How many parts SumElements leaves.
inline int PartsOfSum(int rows, int cols) {
  constexpr int64_t kMostBlocks = 1024;
  const int64_t tiles = int64_t{Pieces(cols, kWarp)} * Pieces(rows, SumElements<int>::kRowsAtOnce);
  return static_cast<int>(std::min(tiles, kMostBlocks));
}

template <class Term>
void SumToParts(Queue& queue, int rows, int cols, const Term& term, DeviceArray<double> parts) {
  if (!parts.empty()) queue.Launch(parts.size(), kTile, SumElements<Term>{term, rows, cols, parts});
}

// The host adds the last few numbers, which saves a launch.
inline void FetchSum(Queue& queue, DeviceArray<double> parts, double* sum) {
  queue.Fetch(parts,
              [sum](std::span<const double> host) { *sum = std::accumulate(host.begin(), host.end(), 0.0); });
}

}  // namespace jebena::gpu
