// The CUDA back end. Operations queue kernels and cuBLAS calls, and return; one thread may use it.
#pragma once

#include <cstring>
#include <mutex>

#include "base/thread_pool.h"
#include "cuda/slabs.h"
#include "device/device.h"

namespace jebena::gpu {

class CudaDevice final : public Device {
 public:
  // The slabs of a product, cuBLAS's workspace, and tables and partial sums.
  static constexpr int64_t kOverheadBytes =
      (2 * kMostPackedFloats + kMostResultFloats) * sizeof(float) + Cublas::kMostWorkspaceBytes + (16 << 20);

  // On the calling thread's GPU, which the survey chose.
  CudaDevice(const GpuSurvey& survey, GpuMath math, int host_threads);

  std::string Description() const override { return description_; }
  int64_t ScratchBytes(const DenominatorGraph& graph, int sequences, int frames) const override;
  Speed speed() const override { return speed_; }
  void SetPrecision(Precision precision) override;
  bool rounds() const override { return cublas_.math != GpuMath::kFp32; }
  int64_t halves_from() const override;
  std::optional<OwnMemory> own_memory() const override;
  DeviceMemory Allocate(size_t floats) override;
  void Borrow(int rows, int cols, DeviceMatrix& scratch, FunctionRef<void(MatrixView)> use) override;
  void Upload(ConstMatrixView host, MatrixView target) override;
  void Download(ConstMatrixView source, MatrixView host) override;
  void Synchronize() override;
  void RunOnHost(int tasks, FunctionRef<void(int)> work) override;
  std::future<void> StartOnHost(int tasks, std::function<void(int)> work) override;
  void AllowReplay(bool allowed) override { queue_.AllowReplay(allowed && !is_profiled()); }
  void Repeat(FunctionRef<void()> work) override { Record(true, work); }
  void Once(FunctionRef<void()> work) override { Record(false, work); }
  void KeepMemory() override { queue_.KeepMemory(); }

  void Sample(const BlockMatrix& x, int phase, int step, FunctionRef<void(const BlockMatrix&)> use) override;
  void Round(ConstMatrixView x, View<Half> y) override;
  void Add(float alpha, ConstMatrixView x, float beta, MatrixView y) override;
  void Fill(float value, MatrixView y) override;
  void SumSquares(const BlockMatrix& x, double* sum) override;
  void SumColumnSquares(ConstMatrixView x, double* sums) override;
  void ScaleRows(ConstMatrixView factors, MatrixView y) override;
  void Multiply(ConstMatrixView x, ConstMatrixView mask, MatrixView y) override;
  void OrthonormalResidual(float scale, MatrixView p, MatrixView factor) override;
  void Gram(const BlendedRows& y, DoubleMatrixView gram) override;
  void MixRows(ConstDoubleMatrixView mix, const BlendedRows& y) override;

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
  void Prepare(Trellis& trellis) const override;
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
  void Attend(const AttentionPass& pass) override;
  void AttendBackward(const AttentionPass& pass) override;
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
  void Record(bool recurs, FunctionRef<void()> work);

  struct GraphCopy;
  struct TrellisCopy;

  // The last of each stays on the device, since it comes again.
  const GraphCopy& CopyOf(const DenominatorGraph& graph);
  const TrellisCopy& CopyOf(const Trellis& trellis);
  void SweepDenominator(const GraphCopy& copy, float leak, int sequences, ConstMatrixView scores, float scale,
                        MatrixView gradient, double* log_probability);

  std::shared_ptr<Queue> owner_ = std::make_shared<Queue>();  // Memory may outlive the device.
  Queue& queue_ = *owner_;
  GpuMath math_;
  Cublas cublas_{queue_, math_};
  ThreadPool pool_;
  std::mutex pool_turn_;
  std::string description_;
  Speed speed_{};
  int64_t free_bytes_ = 0;
  std::shared_ptr<const GraphCopy> graph_;
  std::shared_ptr<const TrellisCopy> trellis_;
};

template <class T>
bool SameBytes(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

}  // namespace jebena::gpu
