#include "compute/profiler.h"

#include <map>

#include "base/log.h"
#include "base/progress.h"
#include "compute/sequence_ops.h"

namespace jebena {
namespace {

double ProductFlops(const BlockMatrix& a, ConstMatrixView c) { return 2.0 * a.rows() * a.cols() * c.cols(); }

std::string ShapeOf(const BlockMatrix& a, Transpose op_a, Transpose op_b, ConstMatrixView c) {
  const char* mark = op_b ? "'" : "";
  return op_a ? fmt::format("A'B{} {} x {} x n", mark, a.cols(), c.cols())
              : fmt::format("AB{} n x {} x {}", mark, c.cols(), a.cols());
}

double Elements(ConstMatrixView matrix) { return 1.0 * matrix.rows() * matrix.cols(); }

struct Account {
  void Add(const Account& other) {
    calls += other.calls;
    seconds += other.seconds;
    flops += other.flops;
  }

  int64_t calls = 0;
  double seconds = 0, flops = 0;
};
using Accounts = std::map<std::string, Account>;

// The dearest first, down to a thousandth of the total.
void LogAccounts(const Accounts& accounts, double total) {
  std::vector<std::pair<std::string, Account>> rows(accounts.begin(), accounts.end());
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second.seconds; });
  for (const auto& [name, account] : rows) {
    if (account.seconds < total / 1000) break;
    Log("Profile: {:<32} {:>7} calls {:>8.3f} s {:>5.1f}%{}", name, account.calls, account.seconds,
        100 * account.seconds / total,
        account.flops > 0 ? fmt::format(" {:>7.1f} GFLOP/s", account.flops / account.seconds / 1e9) : "");
  }
}

class Profiler final : public Device, public SequenceOps {
 public:
  explicit Profiler(std::unique_ptr<Device> device) : device_(std::move(device)) {}
  ~Profiler() override {
    const double total = open_.Seconds();
    double outside = total;
    for (const auto& [name, account] : operations_) outside -= account.seconds;
    operations_["(reading, planning, the rest)"] = {1, outside};
    LogAccounts(operations_, total);
    Log("Profile: Gemm by rows, columns and depth. A ' marks a transposed factor, and n the rows of the "
        "first.");
    LogAccounts(products_, total);
  }

  std::string Description() const override { return device_->Description(); }
  int64_t ScratchBytes(const DenominatorGraph& graph, int sequences, int frames) const override {
    return device_->ScratchBytes(graph, sequences, frames);
  }
  double NominalFlops() const override { return device_->NominalFlops(); }
  std::optional<OwnMemory> own_memory() const override { return device_->own_memory(); }
  DeviceMemory Allocate(size_t floats) override { return device_->Allocate(floats); }
  void Synchronize() override { device_->Synchronize(); }
  void Borrow(int rows, int cols, DeviceMatrix& scratch, FunctionRef<void(MatrixView)> use) override {
    device_->Borrow(rows, cols, scratch, use);
  }
  void Sample(const BlockMatrix& x, int phase, int step, FunctionRef<void(const BlockMatrix&)> use) override {
    device_->Sample(x, phase, step, use);
  }
  SequenceOps& sequence_ops() override { return *this; }

  void Gemm(float alpha, const BlockMatrix& a, Transpose op_a, const BlockMatrix& b, Transpose op_b,
            float beta, MatrixView c) override {
    products_[ShapeOf(a, op_a, op_b, c)].Add(
        Time(__func__, ProductFlops(a, c), [&] { device_->Gemm(alpha, a, op_a, b, op_b, beta, c); }));
  }
  // Counts as one product, under the shape of the first.
  void GemmBatch(Transpose op_a, Transpose op_b, std::span<const GemmOperands> batch) override {
    if (batch.empty()) return;
    double flops = 0;
    for (const GemmOperands& product : batch) flops += ProductFlops(product.a, product.c);
    products_[ShapeOf(batch[0].a, op_a, op_b, batch[0].c)].Add(
        Time("Gemm", flops, [&] { device_->GemmBatch(op_a, op_b, batch); }));
  }
  void Upload(ConstMatrixView host, MatrixView target) override {
    Time(__func__, 0, [&] { device_->Upload(host, target); });
  }
  void Download(ConstMatrixView source, MatrixView host) override {
    Time(__func__, 0, [&] { device_->Download(source, host); });
  }
  void RunOnHost(int tasks, FunctionRef<void(int)> work) override {
    Time(__func__, 0, [&] { device_->RunOnHost(tasks, work); });
  }
  void Add(float alpha, ConstMatrixView x, float beta, MatrixView y) override {
    Time(__func__, 2 * Elements(x), [&] { device_->Add(alpha, x, beta, y); });
  }
  void Fill(float value, MatrixView y) override {
    Time(__func__, 0, [&] { device_->Fill(value, y); });
  }
  void SumSquares(const BlockMatrix& x, double* sum) override {
    Time(__func__, 2.0 * x.rows() * x.cols(), [&] { device_->SumSquares(x, sum); });
  }
  void SumColumnSquares(ConstMatrixView x, double* sums) override {
    Time(__func__, 2 * Elements(x), [&] { device_->SumColumnSquares(x, sums); });
  }
  void ScaleRows(ConstMatrixView factors, MatrixView y) override {
    Time(__func__, 0, [&] { device_->ScaleRows(factors, y); });
  }
  void Multiply(ConstMatrixView x, ConstMatrixView mask, MatrixView y) override {
    Time(__func__, Elements(x), [&] { device_->Multiply(x, mask, y); });
  }
  void OrthonormalResidual(float scale, MatrixView p, MatrixView factor) override {
    Time(__func__, 0, [&] { device_->OrthonormalResidual(scale, p, factor); });
  }
  void Activate(const Activation& activation, ConstMatrixView x, MatrixView y) override {
    Time(__func__, 0, [&] { device_->Activate(activation, x, y); });
  }
  void ActivateBackward(const Activation& activation, ConstMatrixView x, ConstMatrixView dy,
                        MatrixView dx) override {
    Time(__func__, 0, [&] { device_->ActivateBackward(activation, x, dy, dx); });
  }
  void LogSoftmax(ConstMatrixView x, MatrixView y) override {
    Time(__func__, 0, [&] { device_->LogSoftmax(x, y); });
  }
  void LogSoftmaxBackward(ConstMatrixView y, ConstMatrixView dy, MatrixView dx) override {
    Time(__func__, 0, [&] { device_->LogSoftmaxBackward(y, dy, dx); });
  }
  void NormalizeRows(float target_rms, ConstMatrixView x, MatrixView y) override {
    Time(__func__, 0, [&] { device_->NormalizeRows(target_rms, x, y); });
  }
  void NormalizeRowsBackward(float target_rms, ConstMatrixView x, ConstMatrixView dy,
                             MatrixView dx) override {
    Time(__func__, 0, [&] { device_->NormalizeRowsBackward(target_rms, x, dy, dx); });
  }
  void PenalizeScores(float l2, float excess, ConstMatrixView scores, MatrixView gradient) override {
    Time(__func__, 0, [&] { device_->PenalizeScores(l2, excess, scores, gradient); });
  }
  void Denominator(const DenominatorGraph& graph, float leak, int sequences, ConstMatrixView scores,
                   float scale, MatrixView gradient, double* log_probability) override {
    Time(__func__,
         (gradient.empty() ? 3.0 : 8.0) * scores.rows() * static_cast<double>(graph.outgoing.arcs.size()),
         [&] { device_->Denominator(graph, leak, sequences, scores, scale, gradient, log_probability); });
  }
  void ForwardBackward(const Trellis& trellis, ConstMatrixView scores, std::span<float> posteriors,
                       double* log_probability) override {
    Time(__func__, 0, [&] { device_->ForwardBackward(trellis, scores, posteriors, log_probability); });
  }
  void AddAtArcs(const Trellis& trellis, std::span<const float> weights, float scale, MatrixView y) override {
    Time(__func__, 0, [&] { device_->AddAtArcs(trellis, weights, scale, y); });
  }
  void DotAtArcs(const Trellis& trellis, std::span<const float> weights, ConstMatrixView x,
                 double* sum) override {
    Time(__func__, 0, [&] { device_->DotAtArcs(trellis, weights, x, sum); });
  }

  void Apply(const ElementFunction& function, ConstMatrixView x, MatrixView y) override {
    Time(__func__, 0, [&] { ops().Apply(function, x, y); });
  }
  void ApplyBackward(const ElementFunction& function, ConstMatrixView y, ConstMatrixView dy,
                     MatrixView dx) override {
    Time(__func__, 0, [&] { ops().ApplyBackward(function, y, dy, dx); });
  }
  void Gate(ConstMatrixView x, MatrixView y) override {
    Time(__func__, 0, [&] { ops().Gate(x, y); });
  }
  void GateBackward(ConstMatrixView x, ConstMatrixView dy, MatrixView dx) override {
    Time(__func__, 0, [&] { ops().GateBackward(x, dy, dx); });
  }
  void DropElements(float proportion, uint64_t key, ConstMatrixView x, MatrixView y) override {
    Time(__func__, 0, [&] { ops().DropElements(proportion, key, x, y); });
  }
  void Standardize(const RowGroups& groups, float epsilon, ConstMatrixView x, MatrixView y,
                   MatrixView factors) override {
    Time(__func__, 0, [&] { ops().Standardize(groups, epsilon, x, y, factors); });
  }
  void StandardizeBackward(const RowGroups& groups, ConstMatrixView y, ConstMatrixView factors,
                           ConstMatrixView dy, MatrixView dx) override {
    Time(__func__, 0, [&] { ops().StandardizeBackward(groups, y, factors, dy, dx); });
  }
  void ScaleColumns(ConstMatrixView gain, ConstMatrixView offset, ConstMatrixView x, MatrixView y) override {
    Time(__func__, 0, [&] { ops().ScaleColumns(gain, offset, x, y); });
  }
  void ScaleColumnsGradient(ConstMatrixView x, ConstMatrixView dy, MatrixView gradient) override {
    Time(__func__, 0, [&] { ops().ScaleColumnsGradient(x, dy, gradient); });
  }
  void NormalizeWeights(ConstMatrixView v, ConstMatrixView gain, MatrixView w) override {
    Time(__func__, 0, [&] { ops().NormalizeWeights(v, gain, w); });
  }
  void NormalizeWeightsBackward(ConstMatrixView v, ConstMatrixView gain, MatrixView gradient,
                                MatrixView gain_gradient) override {
    Time(__func__, 0, [&] { ops().NormalizeWeightsBackward(v, gain, gradient, gain_gradient); });
  }
  void Combine(ConstMatrixView factors, std::span<const Block> inputs,
               std::span<const Target> outputs) override {
    Time(__func__, 2 * Elements(factors) * inputs[0].rows() * inputs[0].view.cols(),
         [&] { ops().Combine(factors, inputs, outputs); });
  }
  void Pool(TapTable sources, ConstMatrixView x, MatrixView y, MatrixView winners) override {
    Time(__func__, 0, [&] { ops().Pool(sources, x, y, winners); });
  }
  void PoolBackward(TapTable readers, ConstMatrixView winners, ConstMatrixView dy, MatrixView dx) override {
    Time(__func__, 0, [&] { ops().PoolBackward(readers, winners, dy, dx); });
  }
  void Lstm(const LstmPass& pass, MatrixView h) override {
    Time(__func__, 2 * Elements(pass.recurrent) * h.rows(), [&] { ops().Lstm(pass, h); });
  }
  void LstmBackward(const LstmPass& pass, MatrixView dh) override {
    Time(__func__, 2 * Elements(pass.recurrent) * dh.rows(), [&] { ops().LstmBackward(pass, dh); });
  }
  void Mdlstm(const MdlstmPass& pass, ConstMatrixView x, MatrixView y) override {
    Time(__func__, 2 * Elements(pass.parameters) * x.rows(), [&] { ops().Mdlstm(pass, x, y); });
  }
  void MdlstmBackward(const MdlstmPass& pass, ConstMatrixView x, ConstMatrixView dy, MatrixView dx,
                      MatrixView gradient) override {
    Time(__func__, 4 * Elements(pass.parameters) * x.rows(),
         [&] { ops().MdlstmBackward(pass, x, dy, dx, gradient); });
  }
  void SumPaths(std::span<PathSum> sums, ConstMatrixView scores, MatrixView gradient) override {
    Time(__func__, 0, [&] { ops().SumPaths(sums, scores, gradient); });
  }
  void Descend(const Descent& descent, ConstMatrixView g, MatrixView m, MatrixView v, MatrixView w) override {
    Time(__func__, 0, [&] { ops().Descend(descent, g, m, v, w); });
  }

 private:
  SequenceOps& ops() { return device_->sequence_ops(); }

  // A device waits only for results, so it is asked for one.
  void Finish() {
    float result = 0;
    device_->Download(marker_.view(), {&result, 1, 1});
    device_->Synchronize();
  }

  // `flops` is 0 for an operation whose time goes on memory or on functions such as exp.
  Account Time(const char* name, double flops, FunctionRef<void()> work) {
    const Stopwatch watch;
    work();
    Finish();
    const Account call{1, watch.Seconds(), flops};
    operations_[name].Add(call);
    return call;
  }

  std::unique_ptr<Device> device_;
  DeviceMatrix marker_{*device_, 1, 1};
  Stopwatch open_;
  Accounts operations_, products_;
};

}  // namespace

std::unique_ptr<Device> Profiled(std::unique_ptr<Device> device) {
  return std::make_unique<Profiler>(std::move(device));
}

}  // namespace jebena
