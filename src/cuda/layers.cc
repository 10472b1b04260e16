// The operations that pass over their matrices once or twice.
#include "cuda/cuda_device.h"
#include "cuda/kernels/columns.h"
#include "cuda/kernels/elements.h"
#include "cuda/kernels/formulas.h"
#include "cuda/kernels/rows.h"
#include "cuda/launch.h"
#include "cuda/lists.h"
#include "cuda/stored.h"

namespace jebena::gpu {
namespace {

// For each row, the means of a and of a * b over its group.
Buffer<Means> GroupMeans(Queue& queue, const RowGroups& groups, ConstMatrixView a, ConstMatrixView b) {
  Buffer<Means> means(queue, a.rows());
  ForRows(queue, a.rows(), RowMeans{OnDevice(a), OnDevice(b), *means});
  if (groups.of_row.empty()) return means;
  const ListBuffers rows(queue,
                         GroupNumbers(groups.count, a.rows(), [&](size_t r) { return groups.of_row[r]; }));
  ForRows(queue, groups.count, ShareMeans{*rows, *means});
  return means;
}

class TapBuffer {
 public:
  TapBuffer(Queue& queue, TapTable host)
      : host_(host),
        buffer_(queue.Send(host.data(),
                           host.empty() ? 0 : host.RowData(host.rows() - 1) + host.cols() - host.data())) {}

  DeviceView<const int> operator*() const {
    return DeviceView<const int>::AtAddress((*buffer_).address(), host_.rows(), host_.cols(), host_.stride());
  }

 private:
  TapTable host_;
  Buffer<int> buffer_;
};

}  // namespace

void CudaDevice::Map(Formula formula, ConstMatrixView x, ConstMatrixView z, StoredView y) {
  CheckSameShape(x, z, y);
  ForElements(queue_, y, ApplyFormula{formula, OnDevice(x), OnDevice(z), ToWrite(queue_, y)});
}

void CudaDevice::MapBackward(Formula formula, bool by_second, ConstMatrixView x, ConstMatrixView z,
                             ConstMatrixView dy, StoredView gradient) {
  CheckSameShape(x, z, dy, gradient);
  ForElements(queue_, x,
              ApplyFormulaBackward{formula, by_second, OnDevice(x), OnDevice(z), OnDevice(dy),
                                   ToWrite(queue_, gradient)});
}

void CudaDevice::DropElements(float proportion, uint64_t key, ConstMatrixView x, MatrixView y) {
  CheckSameShape(x, y);
  const auto threshold = static_cast<uint32_t>(double{proportion} * 0x1p31);
  const Changing changing(queue_, key);
  ForElements(queue_, y, DropAtRandom{*changing, threshold, 1 / (1 - proportion), OnDevice(x), OnDevice(y)});
}

void CudaDevice::Standardize(const RowGroups& groups, float epsilon, ConstMatrixView x, MatrixView y,
                             MatrixView factors) {
  CheckSameShape(x, y);
  const Buffer<Means> means = GroupMeans(queue_, groups, x, x);
  ForRows(queue_, x.rows(), StandardizeRow{*means, epsilon, OnDevice(x), OnDevice(y), OnDevice(factors)});
}

void CudaDevice::StandardizeBackward(const RowGroups& groups, ConstMatrixView y, ConstMatrixView factors,
                                     ConstMatrixView dy, MatrixView dx) {
  CheckSameShape(y, dy, dx);
  const Buffer<Means> means = GroupMeans(queue_, groups, dy, y);
  ForRows(queue_, y.rows(),
          StandardizeRowBackward{*means, OnDevice(y), OnDevice(factors), OnDevice(dy), OnDevice(dx)});
}

void CudaDevice::ScaleColumns(ConstMatrixView gain, ConstMatrixView offset, ConstMatrixView x, MatrixView y) {
  CheckSameShape(x, y);
  ForElements(queue_, y, GainAndOffset{OnDevice(gain), OnDevice(offset), OnDevice(x), OnDevice(y)});
}

void CudaDevice::NormalizeWeights(ConstMatrixView v, ConstMatrixView gain, MatrixView w) {
  CheckSameShape(v, w);
  ForRows(queue_, v.rows(), WeightNorm{OnDevice(v), OnDevice(gain), OnDevice(w)});
}

void CudaDevice::NormalizeWeightsBackward(ConstMatrixView v, ConstMatrixView gain, MatrixView gradient,
                                          MatrixView gain_gradient) {
  CheckSameShape(v, gradient);
  ForRows(queue_, v.rows(),
          WeightNormBackward{OnDevice(v), OnDevice(gain), OnDevice(gradient), OnDevice(gain_gradient)});
}

void CudaDevice::Combine(ConstMatrixView factors, std::span<const Block> inputs,
                         std::span<const Target> outputs) {
  JEBENA_CHECK(factors.rows() == outputs.size() && factors.cols() == inputs.size());
  for (int top = 0; top < factors.rows(); top += CombineRows::kOutputs) {
    for (int left = 0; left < factors.cols(); left += CombineRows::kInputs) {
      CombineRows op{};
      op.num_inputs = std::min(CombineRows::kInputs, factors.cols() - left);
      op.num_outputs = std::min(CombineRows::kOutputs, factors.rows() - top);
      op.adds = left > 0;
      std::vector<Buffer<int>> tables;
      const auto send = [&](std::span<const int> picks) { return *tables.emplace_back(queue_.Send(picks)); };
      for (int k = 0; k < op.num_inputs; ++k)
        op.inputs[k] = {OnDevice(inputs[left + k].view), send(inputs[left + k].picks)};
      for (int i = 0; i < op.num_outputs; ++i) {
        op.outputs[i] = {OnDevice(outputs[top + i].view), send(outputs[top + i].picks)};
        std::copy_n(&factors(top + i, left), op.num_inputs, op.factors[i]);
      }
      ForElements(queue_, inputs[0].rows(), inputs[0].view.cols(), op);
    }
  }
}

void CudaDevice::Pool(TapTable sources, ConstMatrixView x, MatrixView y, MatrixView winners) {
  const TapBuffer taps(queue_, sources);
  ForElements(queue_, y, PoolWindow{*taps, OnDevice(x), OnDevice(y), OnDevice(winners)});
}

void CudaDevice::PoolBackward(TapTable readers, ConstMatrixView winners, ConstMatrixView dy, MatrixView dx) {
  const TapBuffer taps(queue_, readers);
  ForElements(queue_, dx, PoolWindowBackward{*taps, OnDevice(winners), OnDevice(dy), OnDevice(dx)});
}

void CudaDevice::Filter(TapTable sources, ConstMatrixView weights, ConstMatrixView bias, ConstMatrixView x,
                        MatrixView y) {
  const TapBuffer taps(queue_, sources);
  ForElements(queue_, y, FilterWindow{*taps, OnDevice(weights), OnDevice(bias), OnDevice(x), OnDevice(y)});
}

void CudaDevice::FilterGradient(TapTable sources, ConstMatrixView x, ConstMatrixView dy,
                                MatrixView gradient) {
  const TapBuffer taps(queue_, sources);
  SumColumns(queue_, dy.rows(), gradient.rows() * gradient.cols(),
             FilterTerms{*taps, OnDevice(x), OnDevice(dy)}, KeepFilterSums{OnDevice(gradient)});
}

void CudaDevice::Descend(const Descent& d, ConstMatrixView g, MatrixView m, MatrixView v, MatrixView w) {
  CheckSameShape(g, w);
  const Changing<DescentStep::Rule> rule(
      queue_, {d.scale, d.decay, d.shrink, d.rate, d.first_keep, d.first_take, d.second_keep, d.second_scale,
               d.epsilon, d.ahead});
  // With the bias as a last column, rows do not start at cache lines.
  const bool gapless = std::ranges::all_of(std::initializer_list<ConstMatrixView>{g, m, v, w},
                                           [](ConstMatrixView x) { return x.stride() == x.cols(); });
  const auto flat = [&]<class T>(View<T> x) {
    return gapless ? View<T>(x.data(), 1, x.rows() * x.cols()) : x;
  };
  ForElements(queue_, flat(w),
              DescentStep{*rule, OnDevice(flat(g)), OnDevice(flat(m)), OnDevice(flat(v)), OnDevice(flat(w))});
}

}  // namespace jebena::gpu
