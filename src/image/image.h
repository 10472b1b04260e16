// Grey images, from PNG, JPEG and TIFF files, as a viewer shows them.
#pragma once

#include <string>
#include <string_view>

#include "matrix/matrix.h"

namespace jebena {

constexpr int kMostImageSide = 32'000, kMostImagePixels = 50'000'000;

struct Image {
  // A row for each x, as features have one for each time. 0 is black and 1 white, in 255 steps.
  Matrix pixels;

  int width() const { return pixels.rows(); }
  int height() const { return pixels.cols(); }
};

// Tells the format by the content. Colour becomes its luma (Rec. 601), and what is transparent lies on white.
Image DecodeImage(std::string_view bytes);
// From a file or a command, as in images.scp.
Image LoadImage(const std::string& place);
std::string EncodePng(const Image& image);

}  // namespace jebena
