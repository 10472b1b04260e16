// The seam between the network engine and the hardware. Nothing above it knows where the numbers are.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>

#include "base/function_ref.h"
#include "base/options.h"
#include "device/sequence_operands.h"
#include "device/speed.h"
#include "matrix/linalg.h"

namespace jebena {

struct AttentionPass;
class DeviceMatrix;
class Int8Matrix;
class Profile;

// Of the factors of matrix products; their sums, and all else, are in fp32 or better. kAuto is bf16 on a
// device that has instructions for it. kUsual is fp32, until an int8 model says that speed comes first.
enum class Precision { kUsual, kFp32, kBf16, kAuto };

using DeviceMemory = std::unique_ptr<float, std::function<void(float*)>>;

// Of a device whose memory is not the host's, in bytes.
struct OwnMemory {
  int64_t free;      // When it was opened.
  int64_t overhead;  // What its operations borrow of that, beyond ScratchBytes.
  int64_t on_host;   // What its libraries and transfers take of the host's.
  int64_t replay;    // What AllowReplay takes of its own.
};

// Views are of device memory unless they are called `host`; tables of integers and graphs are on the host.
// Operations run in order but may be deferred. What they take from the host they have read when they return.
// Downloads and the results behind `double*` are ready after Synchronize, and their places must last until
// then. Every result is the same to the bit for any number of threads. Scratch space grows to fit the largest
// call, and is then reused.
class Device {
 public:
  Device();
  virtual ~Device();

  virtual std::string Description() const = 0;
  // For planning: the most scratch space that a chain step takes.
  virtual int64_t ScratchBytes(const DenominatorGraph& graph, int sequences, int frames) const = 0;
  virtual Speed speed() const = 0;
  virtual void SetPrecision(Precision precision) { precision_ = precision; }
  Precision precision() const { return precision_; }
  virtual bool rounds() const = 0;
  // Products of at least so many multiplications are faster if their factors are stored in bf16. No other
  // device is given a view that is rounded.
  virtual int64_t halves_from() const { return kNoHalves; }
  // Runs `work` with its products in fp32.
  void Unrounded(FunctionRef<void()> work);
  virtual std::optional<OwnMemory> own_memory() const { return std::nullopt; }
  // Zeroed.
  virtual DeviceMemory Allocate(size_t floats) = 0;
  // From now on, memory that is freed serves the next allocation of its size, so that recordings stay valid.
  virtual void KeepMemory() {}
  // Lends `use` a matrix without values: `scratch`, or on a GPU one that makes no other work wait.
  virtual void Borrow(int rows, int cols, DeviceMatrix& scratch, FunctionRef<void(MatrixView)> use);
  virtual void Upload(ConstMatrixView host, MatrixView target) = 0;
  virtual void Download(ConstMatrixView source, MatrixView host) = 0;
  // Costs nothing if no result is due.
  virtual void Synchronize() = 0;
  // Lends the host threads to independent tasks, which must not call the device.
  virtual void RunOnHost(int tasks, FunctionRef<void(int)> work) = 0;
  // The same, beside whatever the device does next if that needs no host threads. An invalid future is done.
  virtual std::future<void> StartOnHost(int tasks, std::function<void(int)> work);

  // `work` is likely to come again with the same arguments, but for tables, keys and the factors of Add and
  // Descend. While replay is allowed, a GPU then starts it all at once and runs independent operations side
  // by side. No bit changes.
  virtual void Repeat(FunctionRef<void()> work) { work(); }
  // For work that will not: it still allocates nothing, and its tables cross the bus together.
  virtual void Once(FunctionRef<void()> work) { work(); }
  virtual void AllowReplay(bool /*allowed*/) {}

  // From now on Timed keeps accounts, which are logged at the end.
  void StartProfile();
  bool is_profiled() const { return profile_ != nullptr; }
  // Runs `work`. Its account leaves out what is timed within it, as products are.
  void Timed(std::string_view name, FunctionRef<void()> work);

  // Shows `use` the rows phase, phase + step, ... of x, and perhaps one of zeros. The phase is below the
  // step.
  virtual void Sample(const BlockMatrix& x, int phase, int step, FunctionRef<void(const BlockMatrix&)> use);

  // Wherever there is a beta, 0 means that the target is not read.

  // c = alpha op(a) op(b) + beta c. If c is rounded, beta is 0.
  void Gemm(float alpha, const BlockMatrix& a, Transpose op_a, const BlockMatrix& b, Transpose op_b,
            float beta, StoredView c);
  // Products of one height, none of which reads what another writes.
  void GemmBatch(Transpose op_a, Transpose op_b, float beta, std::span<const GemmOperands> batch);
  // y = x W' + b, with x rounded to bytes too. Only for a device that has no memory of its own.
  virtual void MultiplyInt8(const BlockMatrix& x, const Int8Matrix& weights, MatrixView y);
  // Only for a device that stores halves.
  virtual void Round(ConstMatrixView x, View<Half> y);
  // y = alpha x + beta y; x may be y.
  virtual void Add(float alpha, ConstMatrixView x, float beta, MatrixView y) = 0;
  virtual void Fill(float value, MatrixView y) = 0;
  virtual void SumSquares(const BlockMatrix& x, double* sum) = 0;
  virtual void SumColumnSquares(ConstMatrixView x, double* sums) = 0;
  // Multiplies row r by factors(r, 0).
  virtual void ScaleRows(ConstMatrixView factors, MatrixView y) = 0;
  // y = x * mask, element by element. A mask of fewer rows is repeated.
  virtual void Multiply(ConstMatrixView x, ConstMatrixView mask, MatrixView y) = 0;
  // Turns P into P - s^2 I, and sets one element to the factor of the step. See OrthonormalRule.
  virtual void OrthonormalResidual(float scale, MatrixView p, MatrixView factor) = 0;
  // gram = Y Y', and B = mix Y; `gram` and `mix` are on the host. If the device has no memory of its own,
  // these two use only the calling thread, and tasks may call them.
  virtual void Gram(const BlendedRows& y, DoubleMatrixView gram);
  virtual void MixRows(ConstDoubleMatrixView mix, const BlendedRows& y);

  // Backward passes overwrite dx.

  // y = formula(x, z), element by element. A formula of one input is given x twice.
  virtual void Map(Formula formula, ConstMatrixView x, ConstMatrixView z, StoredView y) = 0;
  // The gradient at x, or at z. A formula that has its slope in its value is given y in place of both.
  virtual void MapBackward(Formula formula, bool by_second, ConstMatrixView x, ConstMatrixView z,
                           ConstMatrixView dy, StoredView gradient) = 0;
  virtual void Activate(const Activation& activation, ConstMatrixView x, MatrixView y) = 0;
  virtual void ActivateBackward(const Activation& activation, ConstMatrixView x, ConstMatrixView dy,
                                MatrixView dx) = 0;
  virtual void LogSoftmax(ConstMatrixView x, MatrixView y) = 0;
  virtual void LogSoftmaxBackward(ConstMatrixView y, ConstMatrixView dy, MatrixView dx) = 0;
  // For each row, the first column that has its greatest value.
  virtual void FindLargest(ConstMatrixView x, MatrixView columns) = 0;
  // Scales each row to the given root mean square.
  virtual void NormalizeRows(float target_rms, ConstMatrixView x, MatrixView y) = 0;
  virtual void NormalizeRowsBackward(float target_rms, ConstMatrixView x, ConstMatrixView dy,
                                     MatrixView dx) = 0;
  // In place, softmax(scale x) within a range of each row, and 0 beside it. The ranges repeat down the rows.
  virtual void Softmax(float scale, std::span<const ColumnRange> ranges, MatrixView x) = 0;
  // Turns dy into dx.
  virtual void SoftmaxBackward(float scale, ConstMatrixView y, MatrixView gradient) = 0;
  // Zeroes a share of the elements, chosen by the key and their place, and scales the rest up to match.
  virtual void DropElements(float proportion, uint64_t key, ConstMatrixView x, MatrixView y) = 0;

  // y = (x - mean) * factor, with factor = 1 / sqrt(variance + epsilon) kept in a column.
  virtual void Standardize(const RowGroups& groups, float epsilon, ConstMatrixView x, MatrixView y,
                           MatrixView factors) = 0;
  virtual void StandardizeBackward(const RowGroups& groups, ConstMatrixView y, ConstMatrixView factors,
                                   ConstMatrixView dy, MatrixView dx) = 0;
  // y = x * gain + offset. Those are rows that repeat along the rows of x; the offset may be empty.
  virtual void ScaleColumns(ConstMatrixView gain, ConstMatrixView offset, ConstMatrixView x,
                            MatrixView y) = 0;
  // The two rows of `gradient` are the derivatives by that gain and offset.
  virtual void ScaleColumnsGradient(ConstMatrixView x, ConstMatrixView dy, MatrixView gradient) = 0;
  // Row by row, w = gain v / |v|. The backward pass turns the derivative by w into that by v.
  virtual void NormalizeWeights(ConstMatrixView v, ConstMatrixView gain, MatrixView w) = 0;
  virtual void NormalizeWeightsBackward(ConstMatrixView v, ConstMatrixView gain, MatrixView gradient,
                                        MatrixView gain_gradient) = 0;

  // Standardize for each row, and ScaleColumns by the two rows of `parameters`. `kept` has two columns.
  virtual void LayerNorm(float epsilon, ConstMatrixView parameters, ConstMatrixView x, StoredView y,
                         MatrixView kept) = 0;
  // `gradient` is that of the parameters, and may be empty. dy is lost.
  virtual void LayerNormBackward(float epsilon, ConstMatrixView parameters, ConstMatrixView x,
                                 MatrixView kept, MatrixView dy, MatrixView dx, MatrixView gradient) = 0;
  // These two are compositions of the other operations, unless a device fuses them.
  virtual void Attend(const AttentionPass& pass);
  virtual void AttendBackward(const AttentionPass& pass);

  // Output i is the sum over k of factors(i, k) times input k. The factors are on the host.
  virtual void Combine(ConstMatrixView factors, std::span<const Block> inputs,
                       std::span<const Target> outputs) = 0;

  // The largest value under the window, with its tap in `winners`; or if that is empty the mean, in which
  // padding counts as zero. The backward pass takes the table from rows of x to rows of y.
  virtual void Pool(TapTable sources, ConstMatrixView x, MatrixView y, MatrixView winners) = 0;
  virtual void PoolBackward(TapTable readers, ConstMatrixView winners, ConstMatrixView dy, MatrixView dx) = 0;

  // Each column by itself: y(r) = bias + the sum over taps k of weights(k) x(sources(k, r)). The bias may be
  // empty.
  virtual void Filter(TapTable sources, ConstMatrixView weights, ConstMatrixView bias, ConstMatrixView x,
                      MatrixView y) = 0;
  // A row for each tap, and then one for the bias.
  virtual void FilterGradient(TapTable sources, ConstMatrixView x, ConstMatrixView dy,
                              MatrixView gradient) = 0;

  virtual void Lstm(const LstmPass& pass, MatrixView h) = 0;
  // dh is lost.
  virtual void LstmBackward(const LstmPass& pass, MatrixView dh) = 0;

  virtual void PeepholeCells(const PeepholeStep& step, bool backward) = 0;
  // Zeroes row r if it is longer than zeroed_above(r, 0), and otherwise shortens it to `longest`.
  virtual void LimitRows(float longest, ConstMatrixView zeroed_above, MatrixView x) = 0;

  virtual void Mdlstm(const MdlstmPass& pass, ConstMatrixView x, MatrixView y) = 0;
  // Overwrites the gradient of the parameters, and dx unless that is empty. The state is lost.
  virtual void MdlstmBackward(const MdlstmPass& pass, ConstMatrixView x, ConstMatrixView dy, MatrixView dx,
                              MatrixView gradient) = 0;

  // The summed log probability of `sequences` sequences of one length, whose frames are interleaved in
  // `scores`. Unless `gradient` is empty, `scale` times the derivative is added to it.
  virtual void Denominator(const DenominatorGraph& graph, float leak, int sequences, ConstMatrixView scores,
                           float scale, MatrixView gradient, double* log_probability) = 0;
  // Makes the tables that the next three would make. Any thread may call it, while the device is busy.
  virtual void Prepare(Trellis& /*trellis*/) const {}
  // The log of the sum over all paths, and the posterior of each arc. Posteriors and weights are on the
  // device.
  virtual void ForwardBackward(const Trellis& trellis, ConstMatrixView scores, std::span<float> posteriors,
                               double* log_probability) = 0;
  // For each arc, adds scale * weight to its element; or sums weight * element.
  virtual void AddAtArcs(const Trellis& trellis, std::span<const float> weights, float scale,
                         MatrixView y) = 0;
  virtual void DotAtArcs(const Trellis& trellis, std::span<const float> weights, ConstMatrixView x,
                         double* sum) = 0;

  // Forward-backward, in logs of double precision. No two sums of a call may share a row. Unless `gradient`
  // is empty, each adds its scale times the derivative of its log_sum.
  virtual void SumPaths(std::span<PathSum> sums, ConstMatrixView scores, MatrixView gradient) = 0;

  virtual void Descend(const Descent& descent, ConstMatrixView g, MatrixView m, MatrixView v,
                       MatrixView w) = 0;

 protected:
  virtual void RunGemm(float alpha, const BlockMatrix& a, Transpose op_a, const BlockMatrix& b,
                       Transpose op_b, float beta, StoredView c) = 0;
  virtual void RunGemmBatch(Transpose op_a, Transpose op_b, float beta, std::span<const GemmOperands> batch);

 private:
  Precision precision_ = Precision::kUsual;
  std::vector<Block> sample_;
  std::unique_ptr<Profile> profile_;
};

template <class... Others>
void CheckSameShape(ConstMatrixView first, Others... others) {
  JEBENA_CHECK(((first.rows() == others.rows() && first.cols() == others.cols()) && ...));
}

// A matrix that owns device memory.
class DeviceMatrix {
 public:
  DeviceMatrix() = default;
  DeviceMatrix(Device& device, int rows, int cols)
      : memory_(device.Allocate(static_cast<size_t>(rows) * cols)), view_(memory_.get(), rows, cols) {}
  // Borrows the host's matrix, for a device that has no memory of its own.
  explicit DeviceMatrix(Matrix& host) : memory_(host.data(), [](float*) {}), view_(host) {}

  MatrixView view() const { return view_; }
  // Gives the matrix another shape, and new memory only if it needs more. The values are lost.
  MatrixView Reshape(Device& device, int rows, int cols);

 private:
  DeviceMemory memory_;
  MatrixView view_;
  size_t capacity_ = static_cast<size_t>(view_.rows()) * view_.cols();
};

struct DeviceOptions {
  void Register(Options& options);
  bool operator==(const DeviceOptions&) const = default;

  std::string use_gpu = "optional";
  int num_threads = 0;
  std::string gpu_math = {};  // Empty for that of JEBENA_GPU_MATH, or else fp32.
  bool profile = false;
  std::string precision = {};
};

// Logs which device was chosen.
std::unique_ptr<Device> OpenDevice(const DeviceOptions& options);

}  // namespace jebena
