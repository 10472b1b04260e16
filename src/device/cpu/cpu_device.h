// The CPU back end: cuts each operation into tiles by its shape alone, and runs them on the thread pool.
#pragma once

#include <vector>

#include "base/thread_pool.h"
#include "device/cpu/kernels.h"
#include "device/cpu/shares.h"
#include "device/device.h"

namespace jebena {

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads, const cpu::Kernels& kernels = cpu::ChooseKernels());

  std::string Description() const override;
  int64_t ScratchBytes(const DenominatorGraph& graph, int sequences, int frames) const override;
  Speed speed() const override;
  void SetPrecision(Precision precision) override;
  bool rounds() const override { return rounds_; }
  // What its products use now.
  const cpu::Multiplier& multiplier() const { return rounds_ ? *bf16_ : kernels_.fp32; }
  // For tests, in place of the best.
  void Use(const cpu::Multiplier& bf16) { bf16_ = bf16; }
  void Use(const cpu::Int8Multiplier& int8) { int8_ = int8; }
  DeviceMemory Allocate(size_t floats) override;
  void Upload(ConstMatrixView host, MatrixView target) override { target.CopyFrom(host); }
  void Download(ConstMatrixView source, MatrixView host) override { host.CopyFrom(source); }
  void Synchronize() override {}
  void RunOnHost(int tasks, FunctionRef<void(int)> work) override;

  void MultiplyInt8(const BlockMatrix& x, const Int8Matrix& weights, MatrixView y) override;
  void Add(float alpha, ConstMatrixView x, float beta, MatrixView y) override;
  void Fill(float value, MatrixView y) override;
  void SumSquares(const BlockMatrix& x, double* sum) override;
  void SumColumnSquares(ConstMatrixView x, double* sums) override;
  void ScaleRows(ConstMatrixView factors, MatrixView y) override;
  void Multiply(ConstMatrixView x, ConstMatrixView mask, MatrixView y) override;
  void OrthonormalResidual(float scale, MatrixView p, MatrixView factor) override;

  void Activate(const Activation& activation, ConstMatrixView x, MatrixView y) override;
  void ActivateBackward(const Activation& activation, ConstMatrixView x, ConstMatrixView dy,
                        MatrixView dx) override;
  void LogSoftmax(ConstMatrixView x, MatrixView y) override;
  void LogSoftmaxBackward(ConstMatrixView y, ConstMatrixView dy, MatrixView dx) override;
  void FindLargest(ConstMatrixView x, MatrixView columns) override;
  void NormalizeRows(float target_rms, ConstMatrixView x, MatrixView y) override;
  void NormalizeRowsBackward(float target_rms, ConstMatrixView x, ConstMatrixView dy, MatrixView dx) override;

  void Denominator(const DenominatorGraph& graph, float leak, int sequences, ConstMatrixView scores,
                   float scale, MatrixView gradient, double* log_probability) override;
  void ForwardBackward(const Trellis& trellis, ConstMatrixView scores, std::span<float> posteriors,
                       double* log_probability) override;
  void AddAtArcs(const Trellis& trellis, std::span<const float> weights, float scale, MatrixView y) override;
  void DotAtArcs(const Trellis& trellis, std::span<const float> weights, ConstMatrixView x,
                 double* sum) override;

  void Map(Formula formula, ConstMatrixView x, ConstMatrixView z, StoredView y) override;
  void MapBackward(Formula formula, bool by_second, ConstMatrixView x, ConstMatrixView z, ConstMatrixView dy,
                   StoredView gradient) override;
  void Softmax(float scale, std::span<const ColumnRange> ranges, MatrixView x) override;
  void SoftmaxBackward(float scale, ConstMatrixView y, MatrixView gradient) override;
  void DropElements(float proportion, uint64_t key, ConstMatrixView x, MatrixView y) override;
  void Standardize(const RowGroups& groups, float epsilon, ConstMatrixView x, MatrixView y,
                   MatrixView factors) override;
  void StandardizeBackward(const RowGroups& groups, ConstMatrixView y, ConstMatrixView factors,
                           ConstMatrixView dy, MatrixView dx) override;
  void ScaleColumns(ConstMatrixView gain, ConstMatrixView offset, ConstMatrixView x, MatrixView y) override;
  void ScaleColumnsGradient(ConstMatrixView x, ConstMatrixView dy, MatrixView gradient) override;
  void NormalizeWeights(ConstMatrixView v, ConstMatrixView gain, MatrixView w) override;
  void NormalizeWeightsBackward(ConstMatrixView v, ConstMatrixView gain, MatrixView gradient,
                                MatrixView gain_gradient) override;
  void LayerNorm(float epsilon, ConstMatrixView parameters, ConstMatrixView x, StoredView y,
                 MatrixView kept) override;
  void LayerNormBackward(float epsilon, ConstMatrixView parameters, ConstMatrixView x, MatrixView kept,
                         MatrixView dy, MatrixView dx, MatrixView gradient) override;
  void Attend(const AttentionPass& pass) override { RunHeads(pass, false); }
  void AttendBackward(const AttentionPass& pass) override { RunHeads(pass, true); }
  void Combine(ConstMatrixView factors, std::span<const Block> inputs,
               std::span<const Target> outputs) override;
  void Pool(TapTable sources, ConstMatrixView x, MatrixView y, MatrixView winners) override;
  void PoolBackward(TapTable readers, ConstMatrixView winners, ConstMatrixView dy, MatrixView dx) override;
  void Filter(TapTable sources, ConstMatrixView weights, ConstMatrixView bias, ConstMatrixView x,
              MatrixView y) override;
  void FilterGradient(TapTable sources, ConstMatrixView x, ConstMatrixView dy, MatrixView gradient) override;
  void Lstm(const LstmPass& pass, MatrixView h) override;
  void LstmBackward(const LstmPass& pass, MatrixView dh) override;
  void PeepholeCells(const PeepholeStep& step, bool backward) override;
  void LimitRows(float longest, ConstMatrixView zeroed_above, MatrixView x) override;
  void Mdlstm(const MdlstmPass& pass, ConstMatrixView x, MatrixView y) override;
  void MdlstmBackward(const MdlstmPass& pass, ConstMatrixView x, ConstMatrixView dy, MatrixView dx,
                      MatrixView gradient) override;
  void SumPaths(std::span<PathSum> sums, ConstMatrixView scores, MatrixView gradient) override;
  void Descend(const Descent& descent, ConstMatrixView g, MatrixView m, MatrixView v, MatrixView w) override;

 private:
  void RunGemm(float alpha, const BlockMatrix& a, Transpose op_a, const BlockMatrix& b, Transpose op_b,
               float beta, StoredView c) override;
  void RunGemmBatch(Transpose op_a, Transpose op_b, float beta, std::span<const GemmOperands> batch) override;

  struct Tile {
    template <class T>
    View<T> operator()(View<T> matrix) const {
      return matrix.Rows(first, rows);
    }

    int index, first, rows;
  };
  struct Product;
  static constexpr int kMostHalvedFloats = 1 << 19;  // Of a product that is summed in two parts.

  static int CountTiles(ConstMatrixView shape);
  void ForTiles(ConstMatrixView shape, FunctionRef<void(Tile)> work);
  // Runs tasks with denormal numbers flushed to zero: some CPUs take a hundred cycles over each.
  void Run(int tasks, FunctionRef<void(int task, int worker)> work);
  // The same, on the claims of Shares. Those depend on the threads and their timing, so no result may.
  void RunInShares(int units, int most, int period, FunctionRef<void(cpu::Range units, int worker)> work);
  // Adds up, in tile order, the `kinds` rows of column sums that `sum_tile` adds to zeros.
  ConstDoubleMatrixView SumColumns(ConstMatrixView shape, int kinds,
                                   FunctionRef<void(Tile, MatrixView)> sum_tile);
  // For each row, the means of a and of a * b over its group.
  ConstDoubleMatrixView GroupMeans(const RowGroups& groups, ConstMatrixView a, ConstMatrixView b);
  std::span<double> HostScratch(size_t count);

  void RunHeads(const AttentionPass& pass, bool backward);

  bool uses_blas() const { return !kernels_.own_gemm && !rounds_; }
  bool skips_zeros() const { return kernels_.multiply_sparse != nullptr && !rounds_; }
  bool IsBetterTurned(const Product& product) const;
  void VectorGemm(const Product& product);
  void TurnedGemm(const Product& product);
  void PackedGemm(Product product);
  void PackPanels(const Product& product, cpu::Range depth, cpu::Range cols, float* panels);
  // Lists a window of op(a) in the worker's `ahead_`.
  void ListAhead(const Product& product, cpu::Range rows, cpu::Range depth, int worker);
  // Of a window of op(a) with packed panels, while the worker's list in `ahead_` is fetched.
  void MultiplyStrip(const Product& product, cpu::Range rows, cpu::Range depth, const float* panels,
                     float beta, MatrixView target, int worker);
  void BlasGemm(const Product& product);

  cpu::Kernels kernels_;
  std::optional<cpu::Multiplier> bf16_;  // Chosen when it is first wanted.
  bool rounds_ = false;
  cpu::Int8Multiplier int8_ = kernels_.int8_multipliers().front();
  std::vector<cpu::Int8Slice> slices_;
  ThreadPool pool_;
  DeviceMatrix strips_, scratch_, column_map_, step_strips_, second_part_;
  std::vector<double> host_scratch_;
  struct alignas(64) AheadList {
    std::vector<const float*> starts;
  };
  std::vector<AheadList> ahead_;  // By worker.
  cpu::Shares shares_{pool_.size()};
};

}  // namespace jebena
