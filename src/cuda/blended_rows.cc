#include "cuda/kernels/blended_rows.h"

#include "cuda/cuda_device.h"
#include "cuda/launch.h"

namespace jebena::gpu {
namespace {

MatrixBuffer<double> Blended(Queue& queue, const BlendedRows& y) {
  MatrixBuffer<double> stored(queue, y.a.rows(), y.a.cols());
  const Buffer<double> of_a = queue.Send(y.of_a), of_b = queue.Send(y.of_b);
  ForElements(queue, y.a, StoreBlend{OnDevice(y.a), OnDevice(y.b), *of_a, *of_b, *stored});
  return stored;
}

}  // namespace

void CudaDevice::Gram(const BlendedRows& y, DoubleMatrixView gram) {
  const int elements = gram.rows() * gram.cols();
  const Buffer<double> result(queue_, elements, Purpose::kResult);
  ForRows(queue_, elements, RowProducts{*Blended(queue_, y), *result});
  queue_.Fetch(*result, [gram](std::span<const double> host) {
    gram.CopyFrom(ConstDoubleMatrixView(host.data(), gram.rows(), gram.cols()));
  });
}

void CudaDevice::MixRows(ConstDoubleMatrixView mix, const BlendedRows& y) {
  JEBENA_CHECK(mix.stride() == mix.cols());
  const Buffer<double> sent = queue_.Send(mix.data(), size_t{1} * mix.rows() * mix.cols());
  ForElements(queue_, y.b, MixedRows{*sent, *Blended(queue_, y), OnDevice(y.b)});
}

}  // namespace jebena::gpu
