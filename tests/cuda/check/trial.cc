#include "cuda/check/trial.h"

#include <bit>

namespace jebena {

double Difference(const Outcome& a, const Outcome& b) {
  JEBENA_CHECK(a.size() == b.size());
  double worst = 0;
  for (size_t part = 0; part < a.size(); ++part) {
    JEBENA_CHECK(a[part].size() == b[part].size());
    double largest = 1, difference = 0;
    for (size_t i = 0; i < a[part].size(); ++i) {
      const double x = a[part][i], y = b[part][i];
      if (std::isfinite(x) && std::isfinite(y)) {
        largest = std::max(largest, std::abs(x));
        difference = std::max(difference, std::abs(x - y));
      } else if (x != y && !(std::isnan(x) && std::isnan(y))) {
        return INFINITY;
      }
    }
    worst = std::max(worst, difference / largest);
  }
  return worst;
}

MatrixView Trial::Unset(int height, int width) {
  const MatrixView frame = frames_.emplace_back(device, height + 2, width + 3).view();
  device.Fill(NAN, frame);
  return frame.Rows(1, height).Cols(1, width);
}

MatrixView Trial::Put(ConstMatrixView host) {
  const MatrixView matrix = Unset(host.rows(), host.cols());
  device.Upload(host, matrix);
  return matrix;
}

MatrixView Trial::Gaussian(int height, int width, float deviation) {
  Matrix host(height, width);
  for (float& value : host.values())
    value = std::bit_cast<float>(std::bit_cast<uint32_t>(deviation * random.Gaussian()) & kept_bits_);
  return Put(host);
}

std::span<const int> Trial::Picks(int count, int limit) {
  std::vector<int>& picks = picks_.emplace_back();
  for (int next = 0; std::ssize(picks) < count; ++next) {
    if (next == limit || random.Below(4) == 0) next = random.Below(limit);
    picks.push_back(random.Below(7) == 0 ? kNoRow : next);
  }
  return picks;
}

Outcome Trial::Finish() {
  std::list<Matrix> copies;
  for (const DeviceMatrix& frame : frames_)
    device.Download(frame.view(), copies.emplace_back(frame.view().rows(), frame.view().cols()));
  device.Synchronize();
  Outcome outcome(results_.begin(), results_.end());
  for (const Matrix& copy : copies) outcome.emplace_back(copy.values().begin(), copy.values().end());
  return outcome;
}

}  // namespace jebena
