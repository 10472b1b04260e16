#include "engine/gradients.h"

#include <numeric>

namespace jebena {

Gradients::Gradients(Device& device, std::span<Parameter* const> parameters)
    : device_(device), reached_(parameters.size()), squares_(parameters.size()) {
  for (const Parameter* parameter : parameters) {
    DeviceMatrix& sum = sums_.emplace_back();
    if (!parameter->frozen()) sum.Reshape(device, parameter->values.rows(), parameter->values.cols());
  }
}

void Gradients::AddProduct(int parameter, const BlockMatrix& x, ConstStoredView dy) {
  device_.Gemm(1, dy, kTransposed, x, kPlain, Reach(parameter), sums_[parameter].view());
  if (observer) observer(parameter, x, dy);
}

void Gradients::Add(int parameter, ConstMatrixView gradient) {
  device_.Add(1, gradient, Reach(parameter), sums_[parameter].view());
}

MatrixView Gradients::Open(int parameter) {
  if (Reach(parameter) == 0) device_.Fill(0, sums_[parameter].view());
  return sums_[parameter].view();
}

double Gradients::SquaredNorm() {
  device_.Repeat([&] {
    for (size_t i = 0; i < sums_.size(); ++i) {
      squares_[i] = 0;
      if (reached_[i]) device_.SumSquares(sums_[i].view(), &squares_[i]);
    }
  });
  device_.Synchronize();
  return std::accumulate(squares_.begin(), squares_.end(), 0.0);
}

}  // namespace jebena
