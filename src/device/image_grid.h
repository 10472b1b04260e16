// Where the pixels of several images of different sizes lie among the rows of a matrix, and the order in
// which a recurrence in two dimensions can visit them.
#pragma once

#include <span>
#include <vector>

#include "device/operands.h"

namespace jebena {

// A row for each pixel, and a column for each channel. The pixels at one x lie together, image after image,
// each from the top down. Images are ordered widest first, so one that has ended has no rows.
struct ImageGrid {
  struct Image {
    int width, height;
    int top;  // Its first row among those at one x.
  };

  int Row(const Image& image, int x, int y) const { return columns[x] + image.top + y; }

  std::vector<Image> images;
  std::vector<int> columns;  // The first row at each x.
};

// A pixel needs the one above it and the one before it, so those of an anti-diagonal x + y are independent.
// A scan numbers the pixels by band, then by diagonal; a band is a run of images. The other three directions
// are the same scan of mirrored images.
struct DiagonalScan {
  // Bit 0 of a direction mirrors left and right, and bit 1 top and bottom.
  static constexpr int kDirections = 4;
  struct Diagonal {
    int first, count;  // Places.
  };

  // A band ends once the heights of its images add up to `band_height`.
  DiagonalScan(const ImageGrid& grid, int band_height);

  std::vector<std::vector<Diagonal>> bands;
  int longest = 0;  // Of the diagonals.
  // By place: the places of the two neighbours, which are in the diagonal before, or kNoRow.
  std::vector<int> above, before;
  // By direction: the grid's row at each place, and the place of each row.
  BasicMatrix<int> rows, places;
};

}  // namespace jebena
