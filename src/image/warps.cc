#include "image/warps.h"

#include <cmath>
#include <numeric>

namespace jebena {
namespace {

// Each row becomes the mean of those around its place, under a triangle. The result is transposed.
Matrix ResizeRowsAndTurn(const Matrix& image, int rows) {
  const double step = static_cast<double>(image.rows()) / rows, reach = std::max(step, 1.0);
  Matrix result(image.cols(), rows);
  std::vector<double> sums(image.cols());
  for (int r = 0; r < rows; ++r) {
    const double centre = (r + 0.5) * step - 0.5;
    std::ranges::fill(sums, 0);
    double total = 0;
    for (int source = std::max(static_cast<int>(std::ceil(centre - reach)), 0);
         source < image.rows() && source < centre + reach; ++source) {
      const double weight = 1 - std::abs(source - centre) / reach;
      for (int c = 0; c < image.cols(); ++c) sums[c] += weight * image(source, c);
      total += weight;
    }
    for (int c = 0; c < image.cols(); ++c) result(c, r) = static_cast<float>(sums[c] / total);
  }
  return result;
}

// A place between two pixels.
struct Between {
  explicit Between(double place)
      : first(static_cast<int>(std::floor(place))), share(static_cast<float>(place - first)) {}
  float Mix(float at_first, float at_next) const { return at_first + share * (at_next - at_first); }

  int first;
  float share;
};

}  // namespace

Matrix Resize(const Matrix& image, int width, int height) {
  return ResizeRowsAndTurn(ResizeRowsAndTurn(image, width), height);
}

Matrix Slant(const Matrix& image, double shear) {
  std::vector<Between> sources;
  for (int y = 0; y < image.cols(); ++y) sources.emplace_back(shear * (y - (image.cols() - 1) / 2.0));
  const auto at = [&](int x, int y) { return image(std::clamp(x, 0, image.rows() - 1), y); };
  Matrix result(image.rows(), image.cols());
  for (int x = 0; x < image.rows(); ++x) {
    for (int y = 0; y < image.cols(); ++y)
      result(x, y) = sources[y].Mix(at(x + sources[y].first, y), at(x + sources[y].first + 1, y));
  }
  return result;
}

Matrix Zoom(const Matrix& image, double factor, double shift) {
  const double last = image.cols() - 1;
  std::vector<Between> sources;
  for (int y = 0; y < image.cols(); ++y)
    sources.emplace_back(std::clamp(last / 2 + (y - last / 2 - shift * image.cols()) / factor, 0.0, last));
  Matrix result(image.rows(), image.cols());
  for (int x = 0; x < image.rows(); ++x) {
    for (int y = 0; y < image.cols(); ++y) {
      const int first = sources[y].first;
      result(x, y) = sources[y].Mix(image(x, first), image(x, std::min(first + 1, image.cols() - 1)));
    }
  }
  return result;
}

void ChangeContrast(double factor, Matrix& image) {
  const std::span<float> values = image.values();
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  for (float& value : values)
    value = static_cast<float>(std::clamp(mean + factor * (value - mean), 0.0, 1.0));
}

}  // namespace jebena
