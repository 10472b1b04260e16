#include "cuda/check/operations.h"

#include <numeric>

#include "cuda/check/criteria.h"
#include "cuda/check/halves.h"
#include "device/attention.h"

namespace jebena {
namespace {

void TryTransfers(Trial& t) {
  const MatrixView zeroed = t.Private(t.rows, t.cols);
  t.device.Add(1, zeroed, 0, t.Unset());
  const MatrixView x = t.Gaussian();
  t.device.Fill(2.5F, x.Rows(0, t.rows / 2).Cols(0, t.cols / 2));
  // A download has the values of its time, and a host matrix may go as soon as it is uploaded.
  Matrix earlier(t.rows, t.cols);
  t.device.Download(x, earlier);
  t.device.Upload(Matrix(t.rows, t.cols), x);
  t.device.Synchronize();
  t.Put(earlier);
}

// Up to three bands of rows by up to three of columns.
std::vector<Block> RandomBlocks(Trial& t, int rows, int cols, bool with_picks) {
  std::vector<Block> blocks;
  for (int col = 0, band = 0; col < cols; ++band) {
    const int width = band == 2 ? cols - col : t.random.Between(1, cols - col);
    for (int row = 0, piece = 0; row < rows; ++piece) {
      const int height = piece == 2 ? rows - row : t.random.Between(1, rows - row);
      const bool picks = with_picks && t.random.Below(3) > 0;
      blocks.push_back(
          {t.Gaussian(picks ? 11 : height, width), row, col, picks ? t.Picks(height, 11) : std::span<int>()});
      row += height;
    }
    col += width;
  }
  return blocks;
}

void TryGemm(Trial& t) {
  for (int form = 0; form < 12; ++form) {
    const Transpose op_a = form & 1 ? kTransposed : kPlain, op_b = form & 2 ? kTransposed : kPlain;
    // Blocks are gathered, unless the product is both deep and large.
    const int depth = form < 4 ? 5 : form < 8 ? 3 * t.cols + 2 : 29;
    const TrialShape a = op_a ? TrialShape{depth, t.rows} : TrialShape{t.rows, depth};
    const TrialShape b = op_b ? TrialShape{t.cols, depth} : TrialShape{depth, t.cols};
    const auto left = RandomBlocks(t, a.rows, a.cols, form >= 8),
               right = RandomBlocks(t, b.rows, b.cols, form >= 10);
    t.device.Gemm(0.7F, {a.rows, a.cols, left}, op_a, {b.rows, b.cols, right}, op_b, 0, t.Unset());
    t.device.Gemm(-1, {a.rows, a.cols, left}, op_a, t.Gaussian(b.rows, b.cols), op_b, 0.3F, t.Gaussian());
  }
}

// Enough depth to be cut, and enough work for cuBLAS, with and without padding.
void TryLargeProducts(Trial& t) {
  if (t.rows < 200) return;
  for (int form = 0; form < 3; ++form) {
    const Transpose op_a = form == 1 ? kTransposed : kPlain, op_b = form == 2 ? kTransposed : kPlain;
    const auto operand = [&](int rows, int cols, Transpose op) {
      return op ? t.Gaussian(cols, rows) : t.Gaussian(rows, cols);
    };
    for (const auto [rows, cols, depth] : {std::array{70, 9, 777}, {601, 611, 603}, {600, 608, 601}})
      t.device.Gemm(0.5F, operand(rows, depth, op_a), op_a, operand(depth, cols, op_b), op_b, 2,
                    t.Gaussian(rows, cols));
  }
}

// Three sequences, whose rows are interleaved.
void TryAttention(Trial& t) {
  constexpr int kHeads = 2, kSequences = 3;
  const int cols = kHeads * std::min(t.cols, 64);
  const auto interleave = [](int longest) {
    std::vector<std::vector<int>> rows(kSequences);
    for (int row = 0; row < kSequences * longest; ++row) {
      if (row / kSequences <= longest >> (row % kSequences)) rows[row % kSequences].push_back(row);
    }
    return rows;
  };
  for (const auto [chunk, past, keys] :
       {std::array{0, -1, t.rows / 2 + 3}, {1, -1, t.rows}, {20, 2, t.rows}}) {
    const auto query_rows = interleave(t.rows), key_rows = interleave(keys);
    const auto at_queries = [&] { return t.Gaussian(kSequences * t.rows, cols); };
    const auto at_keys = [&, keys = keys] { return t.Gaussian(kSequences * keys, cols); };
    const AttentionPass pass{
        .heads = kHeads,
        .chunk = chunk,
        .past = past,
        .lead = 0,
        .query_rows = query_rows,
        .key_rows = key_rows,
        .inputs = {at_queries(), at_keys(), at_keys()},
        .y = at_queries(),
        .log_sums = t.Private(kSequences * t.rows, kHeads),
        .workspace =
            t.Private(1, static_cast<int>(AttentionPass::WorkspaceFloats(t.rows, keys, cols, kHeads))).data(),
        .dy = at_queries(),
        .gradients = {at_queries(), chunk == 1 ? MatrixView() : at_keys(), at_keys()}};
    t.device.Attend(pass);
    t.device.AttendBackward(pass);
  }
}

void TrySamples(Trial& t) {
  const auto blocks = RandomBlocks(t, t.rows, t.cols, false);
  for (const int step : {1, 3, 11}) {
    t.device.Sample({t.rows, t.cols, blocks}, std::min(step, t.rows) - 1, step, [&](const BlockMatrix& x) {
      t.device.Gemm(1, x, kTransposed, x, kPlain, 0, t.Unset(t.cols, t.cols));
    });
  }
}

void TryArithmetic(Trial& t) {
  const MatrixView x = t.Gaussian(), y = t.Gaussian(), factors = t.Gaussian(t.rows, 1);
  t.device.Add(0.5F, x, -2, y);
  t.device.Add(3, y, 0.25F, y);
  t.device.ScaleRows(factors, t.Gaussian());
  t.device.ScaleRows({factors.data(), t.rows, 1, 0}, t.Gaussian());
  t.device.Multiply(x, y, t.Unset());
  const MatrixView tall = t.Gaussian(3 * t.rows, t.cols);
  t.device.Multiply(tall, x, t.Unset(tall.rows(), t.cols));
}

void TrySums(Trial& t) {
  const auto blocks = RandomBlocks(t, t.rows, t.cols, false);
  t.device.SumSquares({t.rows, t.cols, blocks}, t.Results());
  t.device.SumColumnSquares(t.Gaussian(), t.Results(t.cols));
  const int rank = std::min(t.rows, 20);
  DoubleMatrix factors(rank + 2, rank), workspace(2 * rank, BlendedRows::kColumns);
  for (double& factor : factors.values()) factor = t.random.Gaussian();
  const BlendedRows y{t.Gaussian(rank, t.cols), t.Gaussian(rank, t.cols), factors.Row(0), factors.Row(1),
                      workspace};
  t.device.Gram(y, {t.Results(size_t{1} * rank * rank), rank, rank});
  t.device.MixRows(factors.Rows(2, rank), y);
  const int order = std::min(t.cols, 300);
  for (const float scale : {-1.0F, 0.5F}) {
    const MatrixView m = t.Gaussian(order, 4 * order + 1, 0.1F), p = t.Unset(order, order);
    t.device.Gemm(1, m, kPlain, m, kTransposed, 0, p);
    t.device.OrthonormalResidual(scale, p, t.Unset(1, 1));
  }
}

void TryActivation(Trial& t) {
  for (int form = 0; form < 6; ++form) {
    Matrix columns(Activation::kColumnRows, t.cols);
    for (float& value : columns.values()) value = static_cast<float>(t.random.Uniform());
    const int top = t.rows / 3;
    const Block bypass[] = {{t.Gaussian(top, t.cols)}, {t.Gaussian(t.rows - top, t.cols), top}};
    const auto norm = static_cast<Activation::Norm>(form / 2);
    const Activation activation{form % 2 == 1,
                                norm,
                                0.1F,
                                0.5F,
                                norm != Activation::kStoredMoments,
                                t.Put(columns),
                                std::span(bypass).first(form % 3 == 0 ? 2 : 0),
                                0.66F};
    const MatrixView x = t.Gaussian();
    t.device.Activate(activation, x, t.Unset());
    t.device.ActivateBackward(activation, x, t.Gaussian(), t.Unset());
  }
}

// Each round has other values and another phase, but the same calls. They follow each other through every
// kind of conflict: reading what was written, and writing what was read or written.
void TryReplay(Trial& t) {
  const MatrixView x = t.Unset(), y = t.Gaussian(), z = t.Unset(), squares = t.Unset(t.cols, t.cols);
  const MatrixView columns = t.Put(Matrix(Activation::kColumnRows, t.cols));
  const Activation activation{true, Activation::kBatchMoments, 0.1F, 1, true, columns, {}, 0};
  Matrix host(t.rows, t.cols), fetched(t.cols, t.cols);
  t.device.AllowReplay(true);
  for (int round = 0; round < 4; ++round) {
    for (float& value : host.values()) value = t.random.Gaussian();
    t.device.Repeat([&] {
      t.device.Upload(host, x);
      t.device.SumSquares(y, t.Results());
      t.device.Activate(activation, x, y);
      t.device.SumColumnSquares(y, t.Results(t.cols));
      t.device.LogSoftmax(y, z);
      t.device.Sample(z, round % std::min(t.rows, 3), 3, [&](const BlockMatrix& sample) {
        t.device.Gemm(0.01F, sample, kTransposed, sample, kPlain, 0, squares);
      });
      t.device.Download(squares, fetched);
      t.device.Fill(1, squares);
      t.device.ActivateBackward(activation, x, z, y);
      t.device.Multiply(x, y, z);
      t.device.ScaleRows(x.Cols(0, 1), z);
      t.device.Add(1, z, 1, y);
    });
    t.device.Synchronize();
    t.Put(fetched);
  }
  t.device.AllowReplay(false);
}

void TryRowFunctions(Trial& t) {
  const MatrixView x = t.Gaussian(t.rows, t.cols, 5), dy = t.Gaussian();
  for (const MatrixView scores : {x, t.Gaussian(3, 1024 + t.cols, 5)}) {
    const MatrixView logs = t.Unset(scores.rows(), scores.cols());
    t.device.LogSoftmax(scores, logs);
    t.device.LogSoftmaxBackward(logs, t.Gaussian(logs.rows(), logs.cols()),
                                t.Unset(logs.rows(), logs.cols()));
    // The first of several.
    t.device.Fill(99, scores.Rows(0, 1).Cols(scores.cols() / 2, (scores.cols() + 1) / 2));
    t.device.FindLargest(scores, t.Unset(scores.rows(), 1));
  }
  const ColumnRange ranges[] = {{0, t.cols}, {t.cols / 3, t.cols / 2 + 1}};
  const MatrixView weights = t.Gaussian(t.rows, t.cols, 5);
  t.device.Softmax(0.7F, ranges, weights);
  t.device.SoftmaxBackward(0.7F, weights, t.Gaussian());
  t.device.NormalizeRows(0.5F, x, t.Unset());
  t.device.NormalizeRowsBackward(0.5F, x, dy, t.Unset());
  const MatrixView gain = t.Gaussian(t.rows, 1);
  t.device.NormalizeWeights(x, gain, t.Unset());
  t.device.NormalizeWeightsBackward(x, gain, t.Gaussian(), t.Unset(t.rows, 1));
}

void TryElementFunctions(Trial& t) {
  const MatrixView x = t.Gaussian(t.rows, t.cols, 3), z = t.Gaussian(), dy = t.Gaussian(),
                   large = t.Gaussian(t.rows, t.cols, 30);
  t.device.Fill(NAN, large.Rows(0, t.rows / 7).Cols(0, 1));
  for (int kind = 0; kind < Formula::kKinds; ++kind) {
    const Formula formula{static_cast<Formula::Kind>(kind), 0.1F, 2};
    const MatrixView y = t.Unset(),
                     input = kind == Formula::kClip || kind == Formula::kScorePenalty ? large : x;
    t.device.Map(formula, input, z, y);
    for (int i = 0; i < Formula::kRows[kind].inputs; ++i)
      t.device.MapBackward(formula, i == 1, formula.has_slope_in_value() ? y : x, z, dy, t.Unset());
  }
  t.device.DropElements(0.3F, t.random.Bits(), dy, t.Unset());
}

void TryLayerNorm(Trial& t) {
  std::vector<int> of_row;
  for (int r = 0; r < t.rows; ++r) of_row.push_back(t.random.Below(3));
  for (const RowGroups& groups : {RowGroups{}, RowGroups{of_row, 3}}) {
    const MatrixView y = t.Unset(), factors = t.Unset(t.rows, 1);
    t.device.Standardize(groups, 0.1F, t.Gaussian(), y, factors);
    t.device.StandardizeBackward(groups, y, factors, t.Gaussian(), t.Unset());
  }
  for (const int period : {1, t.cols}) {
    const MatrixView x = t.Gaussian(t.rows, 3 * t.cols), gain = t.Gaussian(2, period),
                     y = t.Unset(t.rows, x.cols());
    t.device.ScaleColumns(gain.Rows(0, 1), period == 1 ? MatrixView() : gain.Rows(1, 1), x, y);
    t.device.ScaleColumnsGradient(x, y, t.Unset(2, period));
  }
  const MatrixView x = t.Gaussian(), parameters = t.Gaussian(2, t.cols), kept = t.Private(t.rows, 2),
                   dy = t.Private(t.rows, t.cols);
  t.device.Add(1, t.Gaussian(), 0, dy);
  t.device.LayerNorm(0.1F, parameters, x, t.Unset(), kept);
  t.device.LayerNormBackward(0.1F, parameters, x, kept, dy, t.Unset(), t.Unset(2, t.cols));
}

void TryCombine(Trial& t) {
  std::vector<int> reversed(t.rows);
  std::iota(reversed.rbegin(), reversed.rend(), kNoRow);
  for (const TrialShape terms : {TrialShape{4, 7}, TrialShape{9, 19}}) {
    Matrix factors(terms.rows, terms.cols);
    for (float& factor : factors.values()) factor = t.random.Below(4) == 0 ? 0 : t.random.Gaussian();
    const MatrixView source = t.Gaussian(t.rows + terms.cols, t.cols);
    std::vector<Block> inputs;
    std::vector<Target> outputs;
    for (int k = 0; k < terms.cols; ++k)
      inputs.push_back(k % 2 ? Block{source.Rows(k, t.rows)}
                             : Block{source, 0, 0, t.Picks(t.rows, source.rows())});
    for (int i = 0; i < terms.rows; ++i) outputs.push_back({t.Unset(), i % 2 ? reversed : std::span<int>()});
    t.device.Combine(factors, inputs, outputs);
  }
}

void TryWindows(Trial& t) {
  constexpr int kTaps = 3;
  const int outputs = t.rows / 2 + 1;
  BasicMatrix<int> sources(kTaps, outputs), readers(kTaps, t.rows);
  std::ranges::fill(readers.values(), kNoRow);
  for (int tap = 0; tap < kTaps; ++tap) {
    for (int to = 0, from = tap - 1; to < outputs; ++to, from += 2) {
      sources(tap, to) = from >= 0 && from < t.rows ? from : kNoRow;
      if (sources(tap, to) != kNoRow) readers(tap, from) = to;
    }
  }
  const MatrixView weights = t.Gaussian(kTaps + 1, t.cols), x = t.Gaussian(),
                   dy = t.Gaussian(outputs, t.cols);
  t.device.Filter(sources, weights, weights.Rows(kTaps, 1), x, t.Unset(outputs, t.cols));
  t.device.Filter(readers, weights, {}, dy, t.Unset());
  t.device.FilterGradient(sources, x, dy, t.Unset(kTaps + 1, t.cols));
  for (const MatrixView winners : {t.Unset(outputs, t.cols), MatrixView()}) {
    t.device.Pool(sources, t.Gaussian(), t.Unset(outputs, t.cols), winners);
    t.device.PoolBackward(readers, winners, t.Gaussian(outputs, t.cols), t.Unset());
  }
}

void RunLstm(Trial& t, int rows, int sequences, int dim) {
  std::vector<StepRows> steps;
  for (int first = 0; first < rows; first += steps.back().sequences) {
    steps.push_back({first, std::min(sequences, rows - first)});
    sequences = std::max(sequences * t.random.Between(3, 4) / 4, 1);
  }
  for (int direction = 0; direction < 2; ++direction) {
    const float deviation = 1 / std::sqrt(static_cast<float>(dim));
    const LstmPass pass{t.Gaussian(4 * dim, dim, deviation), steps, t.Gaussian(rows, 4 * dim),
                        t.Unset(rows, dim)};
    t.device.Lstm(pass, t.Unset(rows, dim));
    const MatrixView dh = t.Private(rows, dim);
    t.device.Add(1, t.Gaussian(rows, dim), 0, dh);
    t.device.LstmBackward(pass, dh);
    std::ranges::reverse(steps);
  }
}

// The steps of the second fill a GPU by themselves.
void TryLstm(Trial& t) {
  RunLstm(t, t.rows, t.rows / 5 + 1, t.cols);
  if (t.rows > 200) RunLstm(t, 2311, 1031, 33);
}

void TryPeepholeCells(Trial& t) {
  for (const bool masked : {false, true}) {
    PeepholeStep step{.peepholes = t.Gaussian(3, t.cols),
                      .repair = t.Gaussian(1, 5 * t.cols),
                      .previous = t.Gaussian(t.rows, t.cols),
                      .masks = masked ? t.Gaussian(t.rows, 3 * t.cols) : MatrixView(),
                      .kept_share = 0.9F,
                      .cell_scale = 0.8F,
                      .gates = t.Gaussian(t.rows, 5 * t.cols),
                      .cells = t.Unset(t.rows, t.cols),
                      .output = t.Unset(t.rows, t.cols)};
    t.device.PeepholeCells(step, false);
    step.cells = t.Gaussian(t.rows, t.cols), step.output = t.Gaussian(t.rows, t.cols);
    t.device.PeepholeCells(step, true);
    t.device.Fill(0, step.gates.Cols(4 * t.cols, t.cols));
  }
  const float usual_length = std::sqrt(static_cast<float>(t.cols));
  t.device.LimitRows(usual_length, t.Gaussian(t.rows, 1, 4 * usual_length), t.Gaussian(t.rows, t.cols));
}

void RunMdlstm(Trial& t, std::vector<ImageGrid::Image> images, int dim, int inputs) {
  ImageGrid grid{std::move(images), {}};
  for (int top = 0; ImageGrid::Image & image : grid.images)
    image.top = std::exchange(top, top + image.height);
  int pixels = 0;
  for (int x = 0; x < grid.images[0].width; ++x) {
    grid.columns.push_back(pixels);
    for (const ImageGrid::Image& image : grid.images) pixels += x < image.width ? image.height : 0;
  }
  const int rows = DiagonalScan::kDirections * MdlstmPass::kGates * dim, cols = inputs + 1 + 2 * dim;
  const MdlstmPass pass{t.Gaussian(rows, cols, 1 / std::sqrt(static_cast<float>(cols))), &grid,
                        t.Private(DiagonalScan::kDirections * pixels, MdlstmPass::StateCols(inputs, dim))};
  const MatrixView x = t.Gaussian(pixels, inputs);
  t.device.Mdlstm(pass, x, t.Unset(pixels, dim));
  t.device.MdlstmBackward(pass, x, t.Gaussian(pixels, dim),
                          inputs == 3 ? t.Unset(pixels, inputs) : MatrixView(), t.Unset(rows, cols));
}

void TryMdlstm(Trial& t) {
  const int width = t.rows % 13 + 1, height = t.rows % 7 + 1, dim = t.cols % 37;
  for (const int inputs : {3, 8 * dim})
    RunMdlstm(t, {{width + 2, height, 0}, {width, height + 3, 0}, {1, 1, 0}}, dim, inputs);
  if (t.rows < 200) return;
  // Products that are deeper than a block holds at a time, and diagonals that fill a GPU.
  RunMdlstm(t, {{2, 2, 0}}, 59, 3);
  RunMdlstm(t, std::vector<ImageGrid::Image>(131, {3, 2, 0}), 33, 3);
}

void TryDescent(Trial& t) {
  for (int moments = 0; moments < 4; ++moments) {
    const Descent rule{0.5F, 0.01F, 0.99F, 0.1F, 0.9F, 0.1F, 0.99F, 2, 1e-3F, moments == 3 ? 0.2F : 0};
    const MatrixView m = moments > 0 ? t.Gaussian() : MatrixView(),
                     v = moments > 1 ? t.Gaussian() : MatrixView();
    if (!v.empty()) t.device.Multiply(v, v, v);
    t.device.Descend(rule, t.Gaussian(), m, v, t.Gaussian());
  }
}

}  // namespace

std::span<const OperationTrial> OperationTrials() {
  static constexpr OperationTrial kTrials[] = {{"transfers", TryTransfers},
                                               {"products", TryGemm},
                                               {"products_in_bf16", TryGemm, true},
                                               {"large_products_in_bf16", TryLargeProducts, true},
                                               {"attention", TryAttention},
                                               {"attention_in_bf16", TryAttention, true, 1e-2},
                                               {"lstm_in_bf16", TryLstm, true, 2e-2},
                                               {"stored_halves", TryStoredHalves, true, 3e-2},
                                               {"samples", TrySamples},
                                               {"arithmetic", TryArithmetic},
                                               {"sums", TrySums},
                                               {"batch_norm", TryActivation},
                                               {"replay", TryReplay},
                                               {"row_functions", TryRowFunctions},
                                               {"denominator", TryDenominator},
                                               {"numerator", TryNumerator},
                                               {"element_functions", TryElementFunctions},
                                               {"layer_norm", TryLayerNorm},
                                               {"combinations", TryCombine},
                                               {"windows", TryWindows},
                                               {"lstm", TryLstm},
                                               {"peephole_cells", TryPeepholeCells},
                                               {"mdlstm", TryMdlstm},
                                               {"ctc_and_asg", TryPathSums},
                                               {"descent", TryDescent}};
  return kTrials;
}

}  // namespace jebena
