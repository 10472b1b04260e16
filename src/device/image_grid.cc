#include "device/image_grid.h"

namespace jebena {
namespace {

using GridImage = ImageGrid::Image;

void AddBand(const ImageGrid& grid, std::span<const GridImage> images, DiagonalScan& scan) {
  const auto place_of = [&](const GridImage& image, int x, int y) {
    return x < 0 || y < 0 ? kNoRow : scan.places(0, grid.Row(image, x, y));
  };
  std::vector<DiagonalScan::Diagonal>& band = scan.bands.emplace_back();
  for (int sum = 0;; ++sum) {
    const int first = static_cast<int>(scan.above.size());
    int place = first;
    for (const GridImage& image : images) {
      for (int y = std::max(sum - image.width + 1, 0); y < std::min(sum + 1, image.height); ++y, ++place) {
        const int x = sum - y;
        scan.above.push_back(place_of(image, x, y - 1));
        scan.before.push_back(place_of(image, x - 1, y));
        for (int direction = 0; direction < DiagonalScan::kDirections; ++direction) {
          const int row = grid.Row(image, direction & 1 ? image.width - 1 - x : x,
                                   direction & 2 ? image.height - 1 - y : y);
          scan.rows(direction, place) = row;
          scan.places(direction, row) = place;
        }
      }
    }
    if (place == first) return;
    band.push_back({first, place - first});
    scan.longest = std::max(scan.longest, place - first);
  }
}

}  // namespace

DiagonalScan::DiagonalScan(const ImageGrid& grid, int band_height) {
  int pixels = 0;
  for (const GridImage& image : grid.images) pixels += image.width * image.height;
  rows = places = BasicMatrix<int>(kDirections, pixels);
  above.reserve(pixels);
  before.reserve(pixels);
  for (std::span<const GridImage> left = grid.images; !left.empty();) {
    size_t count = 0;
    for (int height = 0; count < left.size() && height < band_height; ++count) height += left[count].height;
    AddBand(grid, left.first(count), *this);
    left = left.subspan(count);
  }
}

}  // namespace jebena
