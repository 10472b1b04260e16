#include "image/raster.h"

#include <algorithm>

#include "base/error.h"

namespace jebena {

void Raster::SetSize(int64_t new_width, int64_t new_height, int new_channels) {
  if (std::max(new_width, new_height) > kMostImageSide || new_width * new_height > kMostImagePixels) {
    Fail("an image of {} by {} is over the limit of {} a side and {} pixels; cut it into lines", new_width,
         new_height, kMostImageSide, kMostImagePixels);
  }
  width = static_cast<int>(new_width), height = static_cast<int>(new_height), channels = new_channels;
}

unsigned char* Raster::Row(int y) {
  const size_t step = static_cast<size_t>(width) * channels;
  if (bytes.size() < (y + 1) * step) bytes.resize((y + 1) * step);
  return &bytes[y * step];
}

Image Raster::Grey() const {
  constexpr int kWhite = 255;
  const auto is_one_of = [&](std::initializer_list<int> tags) {
    return std::ranges::count(tags, orientation) > 0;
  };
  const bool rows_are_columns = is_one_of({5, 6, 7, 8}), from_right = is_one_of({2, 3, 6, 7}),
             from_bottom = is_one_of({3, 4, 7, 8});
  Image image{rows_are_columns ? Matrix(height, width) : Matrix(width, height)};
  const unsigned char* pixel = bytes.data();
  for (int row = 0; row < height; ++row) {
    for (int col = 0; col < width; ++col, pixel += channels) {
      int grey = channels == 1 ? pixel[0] : (299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000;
      if (channels == 4) grey = kWhite - ((kWhite - grey) * pixel[3] + kWhite / 2) / kWhite;
      const int x = rows_are_columns ? row : col, y = rows_are_columns ? col : row;
      image.pixels(from_right ? image.width() - 1 - x : x, from_bottom ? image.height() - 1 - y : y) =
          static_cast<float>(grey) / kWhite;
    }
  }
  return image;
}

}  // namespace jebena
