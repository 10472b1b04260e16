#include "ops/winograd.h"

#include <array>
#include <utility>

namespace jebena {
namespace {

constexpr int kTile = 4, kPoints = 2 * kTile - 1;
// The last point is infinity, where a polynomial's value is its leading coefficient.
constexpr std::array<double, kPoints - 1> kFinitePoints = {0, 1, -1, 2, -2, 0.5};
// Every power of this point is 1, so what is added there reaches each output of the tile.
constexpr int kBiasPoint = 1;

Matrix Transposed(ConstMatrixView matrix) {
  Matrix result(matrix.cols(), matrix.rows());
  for (int r = 0; r < matrix.rows(); ++r) {
    for (int c = 0; c < matrix.cols(); ++c) result(c, r) = matrix(r, c);
  }
  return result;
}

struct Transforms {
  Transforms() {
    for (int j = 0; j < kPoints; ++j) {
      const bool finite = j < std::ssize(kFinitePoints);
      for (int k = 0; k < kTile; ++k)
        powers(j, k) = static_cast<float>(finite ? std::pow(kFinitePoints[j], k) : k == kTile - 1);
      // Lagrange's polynomial: 0 at the other finite points, and 1 at this one.
      std::array<double, kPoints> polynomial = {1};
      for (int other = 0; other < std::ssize(kFinitePoints); ++other) {
        if (other == j) continue;
        const double root = kFinitePoints[other], scale = finite ? kFinitePoints[j] - root : 1;
        for (int k = kPoints - 1; k >= 0; --k)
          polynomial[k] = ((k > 0 ? polynomial[k - 1] : 0) - root * polynomial[k]) / scale;
      }
      std::ranges::copy(polynomial, inputs.RowData(j));
    }
    sums = Transposed(powers);
    overlap.Cols(0, kPoints).CopyFrom(Transposed(inputs.Cols(0, kTile)));
    overlap.Cols(kPoints, kPoints).Rows(0, kTile - 1).CopyFrom(Transposed(inputs.Cols(kTile, kTile - 1)));
  }

  Matrix inputs{kPoints, kPoints};      // B.
  Matrix powers{kPoints, kTile}, sums;  // A, which is also G; and its transpose.
  Matrix overlap{kTile, 2 * kPoints};   // B', from a tile and the one before it.
};

const Transforms& TheTransforms() {
  static const Transforms kTransforms;
  return kTransforms;
}

int TilesOf(int frames) { return (frames + kTile - 1) / kTile; }

// Each sequence is followed by a tile without outputs for each group, and so is the beginning. A product may
// then run over all tiles, shifted by any group.
int CountTiles(const Convolution& c, const RowLayout& output) {
  const int groups = TilesOf(c.sliding.time.size);
  int tiles = groups;
  for (const int frames : output.Lengths()) tiles += c.sliding.height * (TilesOf(frames) + groups);
  return tiles;
}

template <class Piece, class Make>
std::vector<Piece> Several(int count, const Make& make) {
  std::vector<Piece> pieces;
  for (int i = 0; i < count; ++i) pieces.push_back(make(i));
  return pieces;
}

}  // namespace

// By point: U, and later its gradient; M or its gradient; [V b]; and the gradient of that.
struct Winograd::Workspace {
  Workspace(const Convolution& c, int tiles, float* memory) {
    const auto take = [&](int rows, int cols) {
      constexpr size_t kAlignment = 16;
      const int stride = static_cast<int>((cols + kAlignment - 1) / kAlignment * kAlignment);
      const size_t place = std::exchange(floats, floats + static_cast<size_t>(rows) * stride);
      return MatrixView(memory ? memory + place : nullptr, rows, cols, stride);
    };
    const int depth = TilesOf(c.sliding.time.size) * c.sliding.channels;
    for (int j = 0; j < kPoints; ++j) {
      u[j] = take(tiles, c.sliding.channels);
      m[j] = take(tiles, c.filters);
      v[j] = take(c.filters, depth + (j == kBiasPoint ? 1 : 0));
      dv[j] = take(c.filters, v[j].cols());
    }
    gradient = take(c.filters, c.parameter_cols());
    ones = take(tiles, 1);
  }

  std::array<MatrixView, kPoints> u, m, v, dv;
  MatrixView gradient, ones;
  size_t floats = 0;
};

bool Winograd::Suits(const Convolution& c) {
  constexpr int kLeastChannels = 32;  // With fewer, the transforms cost what the products save.
  const Window& time = c.sliding.time;
  const bool flat =
      c.sliding.vertical.size == 1 && c.sliding.vertical.stride == 1 && c.sliding.vertical.padding <= 0;
  return flat && c.groups == 1 && !c.sliding.over_images() && time.stride == 1 && time.dilation == 1 &&
         time.size >= kTile - 1 && std::min(c.sliding.channels, c.filters) >= kLeastChannels;
}

size_t Winograd::WorkspaceFloats(const Convolution& c, const RowLayout& output) {
  return Workspace(c, CountTiles(c, output), nullptr).floats;
}

Winograd::Winograd(const Pass& pass, const Convolution& c)
    : device_(pass.device),
      c_(c),
      groups_(TilesOf(c.sliding.time.size)),
      tiles_(CountTiles(c, pass.shape.layout)),
      input_rows_(kPoints, tiles_),
      output_rows_(kTile, tiles_),
      spliced_(kPoints) {
  std::ranges::fill(input_rows_.values(), kNoRow);
  std::ranges::fill(output_rows_.values(), kNoRow);
  const auto inputs = pass.inputs[0].shape->layout.RowsBySequence(),
             outputs = pass.shape.layout.RowsBySequence();
  const int height = c.sliding.height;
  for (int line = 0, tile = groups_; line < std::ssize(inputs) * height; ++line) {
    const std::vector<int>&from = inputs[line / height], &to = outputs[line / height];
    const int padding = c.sliding.time.Padding(static_cast<int>(from.size()));
    const auto row_at = [&](const std::vector<int>& rows, int time) {
      return time >= 0 && time < std::ssize(rows) ? rows[time] * height + line % height : kNoRow;
    };
    for (int i = 0; i < TilesOf(static_cast<int>(to.size())) + groups_; ++i, ++tile) {
      for (int k = 0; k < kPoints; ++k) input_rows_(k, tile) = row_at(from, i * kTile + k - padding);
      for (int k = 0; k < kTile; ++k) output_rows_(k, tile) = row_at(to, i * kTile + k);
    }
  }
}

void Winograd::TransformOperands(ConstMatrixView x, ConstMatrixView weights, const Workspace& w) {
  const int channels = c_.sliding.channels;
  if (!x.empty())
    device_.Combine(TheTransforms().inputs,
                    Several<Block>(kPoints,
                                   [&](int k) {
                                     return Block{x, 0, 0, input_rows_.Row(k)};
                                   }),
                    Several<Target>(kPoints, [&](int j) { return Target{w.u[j]}; }));
  for (int g = 0; g < groups_; ++g) {
    const int taps = std::min(kTile, c_.sliding.time.size - g * kTile);
    device_.Combine(
        TheTransforms().powers.Cols(0, taps),
        Several<Block>(taps,
                       [&](int k) { return Block{weights.Cols((g * kTile + k) * channels, channels)}; }),
        Several<Target>(kPoints, [&](int j) { return Target{w.v[j].Cols(g * channels, channels)}; }));
  }
  device_.Fill(1, w.ones);
}

BlockMatrix Winograd::Spliced(const Workspace& w, int point) {
  const int rows = tiles_ - groups_ + 1, channels = c_.sliding.channels;
  std::vector<Block>& blocks = spliced_[point];
  blocks = Several<Block>(groups_, [&](int g) { return Block{w.u[point].Rows(g, rows), 0, g * channels}; });
  if (point == kBiasPoint) blocks.push_back({w.ones.Rows(0, rows), 0, groups_ * channels});
  return {rows, w.v[point].cols(), blocks};
}

void Winograd::Forward(ConstMatrixView x, ConstMatrixView weights, ConstMatrixView bias, MatrixView y,
                       float* workspace) {
  const Workspace w(c_, tiles_, workspace);
  const int rows = tiles_ - groups_ + 1;
  TransformOperands(x, weights, w);
  device_.Add(1, bias, 0, w.v[kBiasPoint].Cols(groups_ * c_.sliding.channels, 1));
  const auto at_point = [&](int j) { return GemmOperands{Spliced(w, j), w.v[j], w.m[j].Rows(0, rows)}; };
  device_.GemmBatch(kPlain, kTransposed, 0, Several<GemmOperands>(kPoints, at_point));
  device_.Combine(TheTransforms().sums,
                  Several<Block>(kPoints, [&](int j) { return Block{w.m[j].Rows(0, rows)}; }),
                  Several<Target>(kTile, [&](int k) {
                    return Target{y, output_rows_.Row(k).first(rows)};
                  }));
}

MatrixView Winograd::Backward(ConstMatrixView x, ConstMatrixView weights, ConstMatrixView dy, MatrixView dx,
                              float* workspace) {
  const Workspace w(c_, tiles_, workspace);
  TransformOperands(x, weights, w);
  device_.Combine(TheTransforms().powers,
                  Several<Block>(kTile,
                                 [&](int k) {
                                   return Block{dy, 0, 0, output_rows_.Row(k)};
                                 }),
                  Several<Target>(kPoints, [&](int j) { return Target{w.m[j]}; }));
  if (!x.empty()) WeightGradient(w);
  if (!dx.empty()) InputGradient(w, dx);
  return w.gradient;
}

void Winograd::WeightGradient(const Workspace& w) {
  const int rows = tiles_ - groups_ + 1, channels = c_.sliding.channels;
  const auto at_point = [&](int j) { return GemmOperands{w.m[j].Rows(0, rows), Spliced(w, j), w.dv[j]}; };
  device_.GemmBatch(kTransposed, kPlain, 0, Several<GemmOperands>(kPoints, at_point));
  for (int g = 0; g < groups_; ++g) {
    const int taps = std::min(kTile, c_.sliding.time.size - g * kTile);
    device_.Combine(
        TheTransforms().sums.Rows(0, taps),
        Several<Block>(kPoints, [&](int j) { return Block{w.dv[j].Cols(g * channels, channels)}; }),
        Several<Target>(
            taps, [&](int k) { return Target{w.gradient.Cols((g * kTile + k) * channels, channels)}; }));
  }
  device_.Add(1, w.dv[kBiasPoint].Cols(groups_ * channels, 1), 0, w.gradient.Cols(c_.weight_cols(), 1));
}

// dU_j(tile) = sum over g of dM_j(tile - g) V_j(g). Most frames then lie in two tiles.
void Winograd::InputGradient(const Workspace& w, MatrixView dx) {
  const int rows = tiles_ - groups_ + 1, channels = c_.sliding.channels, depth = groups_ * c_.filters;
  std::array<std::vector<Block>, kPoints> shifted, stacked;
  const auto at_point = [&](int j) {
    for (int g = 0; g < groups_; ++g) {
      shifted[j].push_back({w.m[j].Rows(groups_ - 1 - g, rows), 0, g * c_.filters});
      stacked[j].push_back({w.v[j].Cols(g * channels, channels), g * c_.filters, 0});
    }
    return GemmOperands{
        {rows, depth, shifted[j]}, {depth, channels, stacked[j]}, w.u[j].Rows(groups_ - 1, rows)};
  };
  device_.GemmBatch(kPlain, kPlain, 0, Several<GemmOperands>(kPoints, at_point));
  device_.Combine(
      TheTransforms().overlap,
      Several<Block>(2 * kPoints,
                     [&](int i) { return Block{w.u[i % kPoints].Rows(groups_ - i / kPoints, rows - 1)}; }),
      Several<Target>(kTile, [&](int k) {
        return Target{dx, input_rows_.Row(k).subspan(groups_)};
      }));
}

}  // namespace jebena
