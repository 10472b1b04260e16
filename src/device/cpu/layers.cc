// The operations that pass over their matrices once or twice.
#include "device/cpu/cpu_device.h"

namespace jebena {
namespace {

template <class Tile>
MatrixView TileOrEmpty(const Tile& tile, MatrixView matrix) {
  return matrix.empty() ? matrix : tile(matrix);
}

}  // namespace

void CpuDevice::Map(Formula formula, ConstMatrixView x, ConstMatrixView z, StoredView y) {
  CheckSameShape(x, z, y);
  ForTiles(x, [&](Tile tile) { kernels_.map(formula, tile(x), tile(z), tile(y)); });
}

void CpuDevice::MapBackward(Formula formula, bool by_second, ConstMatrixView x, ConstMatrixView z,
                            ConstMatrixView dy, StoredView gradient) {
  CheckSameShape(x, z, dy, gradient);
  ForTiles(x, [&](Tile tile) {
    kernels_.map_backward(formula, by_second, tile(x), tile(z), tile(dy), tile(gradient));
  });
}

void CpuDevice::DropElements(float proportion, uint64_t key, ConstMatrixView x, MatrixView y) {
  ForTiles(x, [&](Tile tile) { kernels_.drop_elements(proportion, key, tile.first, tile(x), tile(y)); });
}

ConstDoubleMatrixView CpuDevice::GroupMeans(const RowGroups& groups, ConstMatrixView a, ConstMatrixView b) {
  enum { kPlain, kProduct, kElements, kColumns };
  const int rows = a.rows() + groups.count;
  const DoubleMatrixView all(HostScratch(static_cast<size_t>(rows) * kColumns).data(), rows, kColumns);
  const DoubleMatrixView means = all.Rows(0, a.rows()), sums = all.Rows(a.rows(), groups.count);
  ForTiles(a, [&](Tile tile) {
    for (int r = tile.first; r < tile.first + tile.rows; ++r) {
      const cpu::RowSums row = kernels_.sum_row(a.RowData(r), b.RowData(r), a.cols());
      means(r, kPlain) = double{row.plain} / a.cols();
      means(r, kProduct) = double{row.product} / a.cols();
      means(r, kElements) = 1;
    }
  });
  if (groups.of_row.empty()) return means;
  std::fill_n(sums.data(), groups.count * kColumns, 0);
  for (int r = 0; r < a.rows(); ++r) {
    for (int c = 0; c < kColumns; ++c) sums(groups.of_row[r], c) += means(r, c);
  }
  for (int r = 0; r < a.rows(); ++r) {
    for (const int c : {kPlain, kProduct})
      means(r, c) = sums(groups.of_row[r], c) / sums(groups.of_row[r], kElements);
  }
  return means;
}

void CpuDevice::Standardize(const RowGroups& groups, float epsilon, ConstMatrixView x, MatrixView y,
                            MatrixView factors) {
  const ConstDoubleMatrixView means = GroupMeans(groups, x, x);
  ForTiles(x, [&](Tile tile) {
    for (int r = tile.first; r < tile.first + tile.rows; ++r) {
      const double mean = means(r, 0), variance = std::max(means(r, 1) - mean * mean, 0.0);
      const float factor = factors(r, 0) = static_cast<float>(1 / std::sqrt(variance + epsilon));
      kernels_.mix_row(factor, x.RowData(r), 0, x.RowData(r), static_cast<float>(-mean * factor),
                       y.RowData(r), x.cols());
    }
  });
}

// dx = factor (dy - mean(dy) - y mean(y dy)).
void CpuDevice::StandardizeBackward(const RowGroups& groups, ConstMatrixView y, ConstMatrixView factors,
                                    ConstMatrixView dy, MatrixView dx) {
  const ConstDoubleMatrixView means = GroupMeans(groups, dy, y);
  ForTiles(y, [&](Tile tile) {
    for (int r = tile.first; r < tile.first + tile.rows; ++r) {
      const float factor = factors(r, 0);
      kernels_.mix_row(factor, dy.RowData(r), static_cast<float>(-factor * means(r, 1)), y.RowData(r),
                       static_cast<float>(-factor * means(r, 0)), dx.RowData(r), y.cols());
    }
  });
}

void CpuDevice::ScaleColumns(ConstMatrixView gain, ConstMatrixView offset, ConstMatrixView x, MatrixView y) {
  const MatrixView rows = column_map_.Reshape(*this, 2, x.cols());
  for (int c = 0; c < x.cols(); ++c) {
    rows(0, c) = gain(0, c % gain.cols());
    rows(1, c) = offset.empty() ? 0 : offset(0, c % offset.cols());
  }
  const cpu::ColumnMap map{false, rows.RowData(0), rows.RowData(1), nullptr, nullptr};
  ForTiles(x, [&](Tile tile) { kernels_.map_columns(map, tile(x), {}, 0, tile(y)); });
}

void CpuDevice::ScaleColumnsGradient(ConstMatrixView x, ConstMatrixView dy, MatrixView gradient) {
  const auto sums = SumColumns(
      x, 2, [&](Tile tile, MatrixView out) { kernels_.sum_gradients(false, tile(x), tile(dy), out); });
  for (int first = 0; first < gradient.cols(); ++first) {
    double by_gain = 0, by_offset = 0;
    for (int c = first; c < x.cols(); c += gradient.cols()) {
      by_offset += sums(0, c);
      by_gain += sums(1, c);
    }
    gradient(0, first) = static_cast<float>(by_gain);
    gradient(1, first) = static_cast<float>(by_offset);
  }
}

void CpuDevice::LayerNorm(float epsilon, ConstMatrixView parameters, ConstMatrixView x, StoredView y,
                          MatrixView kept) {
  ForTiles(x, [&](Tile tile) { kernels_.layer_norm(epsilon, parameters, tile(x), tile(y), tile(kept)); });
}

void CpuDevice::LayerNormBackward(float, ConstMatrixView parameters, ConstMatrixView x, MatrixView kept,
                                  MatrixView dy, MatrixView dx, MatrixView gradient) {
  const auto sums = SumColumns(x, 2, [&](Tile tile, MatrixView out) {
    kernels_.layer_norm_backward(parameters.data(), tile(x), tile(kept), tile(dy), tile(dx), out);
  });
  if (!gradient.empty()) gradient.CopyFrom(sums);
}

void CpuDevice::NormalizeWeights(ConstMatrixView v, ConstMatrixView gain, MatrixView w) {
  ForTiles(v, [&](Tile tile) {
    for (int r = tile.first; r < tile.first + tile.rows; ++r) {
      const auto length = static_cast<float>(std::sqrt(kernels_.sum_squares(v.Rows(r, 1))));
      kernels_.add(gain(r, 0) / length, v.Rows(r, 1), 0, w.Rows(r, 1));
    }
  });
}

// With u = v / |v|:  dgain = dw . u,  dv = gain / |v| (dw - dgain u).
void CpuDevice::NormalizeWeightsBackward(ConstMatrixView v, ConstMatrixView gain, MatrixView gradient,
                                         MatrixView gain_gradient) {
  ForTiles(v, [&](Tile tile) {
    for (int r = tile.first; r < tile.first + tile.rows; ++r) {
      const auto length = static_cast<float>(std::sqrt(kernels_.sum_squares(v.Rows(r, 1))));
      const float along = kernels_.sum_row(gradient.RowData(r), v.RowData(r), v.cols()).product / length;
      const float scale = gain(r, 0) / length;
      gain_gradient(r, 0) = along;
      kernels_.add(-scale * along / length, v.Rows(r, 1), scale, gradient.Rows(r, 1));
    }
  });
}

void CpuDevice::Combine(ConstMatrixView factors, std::span<const Block> inputs,
                        std::span<const Target> outputs) {
  JEBENA_CHECK(factors.rows() == outputs.size() && factors.cols() == inputs.size());
  const int rows = inputs[0].rows(), cols = inputs[0].view.cols();
  const auto row_of = [](const auto& matrix, int r) { return matrix.picks.empty() ? r : matrix.picks[r]; };
  // A row is much more work here than in other operations, so their tiles would be too coarse to share out.
  constexpr int kMostRows = 32;
  RunInShares(rows, kMostRows, rows, [&](cpu::Range claim, int) {
    std::vector<cpu::ScaledRow> terms(inputs.size());
    for (int r = claim.begin; r < claim.end; ++r) {
      for (int i = 0; i < factors.rows(); ++i) {
        if (row_of(outputs[i], r) == kNoRow) continue;
        size_t count = 0;
        for (int k = 0; k < factors.cols(); ++k) {
          const int source = row_of(inputs[k], r);
          if (factors(i, k) != 0 && source != kNoRow)
            terms[count++] = {inputs[k].view.RowData(source), factors(i, k)};
        }
        kernels_.sum_rows({terms.data(), count}, outputs[i].view.RowData(row_of(outputs[i], r)), cols);
      }
    }
  });
}

void CpuDevice::Pool(TapTable sources, ConstMatrixView x, MatrixView y, MatrixView winners) {
  ForTiles(y, [&](Tile tile) {
    kernels_.pool(sources.Cols(tile.first, tile.rows), x, tile(y), TileOrEmpty(tile, winners));
  });
}

void CpuDevice::PoolBackward(TapTable readers, ConstMatrixView winners, ConstMatrixView dy, MatrixView dx) {
  ForTiles(dx, [&](Tile tile) {
    kernels_.pool_backward(readers.Cols(tile.first, tile.rows), winners, dy, tile(dx));
  });
}

void CpuDevice::Filter(TapTable sources, ConstMatrixView weights, ConstMatrixView bias, ConstMatrixView x,
                       MatrixView y) {
  ForTiles(
      y, [&](Tile tile) { kernels_.filter(sources.Cols(tile.first, tile.rows), weights, bias, x, tile(y)); });
}

void CpuDevice::FilterGradient(TapTable sources, ConstMatrixView x, ConstMatrixView dy, MatrixView gradient) {
  gradient.CopyFrom(SumColumns(dy, gradient.rows(), [&](Tile tile, MatrixView sums) {
    kernels_.filter_gradient(sources.Cols(tile.first, tile.rows), x, tile(dy), sums);
  }));
}

void CpuDevice::Descend(const Descent& descent, ConstMatrixView g, MatrixView m, MatrixView v, MatrixView w) {
  ForTiles(w, [&](Tile tile) {
    kernels_.descend(descent, tile(g), TileOrEmpty(tile, m), TileOrEmpty(tile, v), tile(w));
  });
}

}  // namespace jebena
