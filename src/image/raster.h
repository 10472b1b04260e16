// The pixels of an image as its file has them.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "image/image.h"

namespace jebena {

// Rows of pixels with 1, 3 or 4 bytes: grey, RGB or RGBA.
struct Raster {
  void SetSize(int64_t new_width, int64_t new_height, int new_channels);
  // Memory grows with the rows that arrive.
  unsigned char* Row(int y);
  // As a viewer shows it.
  Image Grey() const;

  int width = 0, height = 0, channels = 0;
  int orientation = 1;  // The tag of TIFF and EXIF.
  std::vector<unsigned char> bytes;
};

// In the tiff module.
extern "C" void JebenaDecodeTiff(std::string_view bytes, Raster& raster);

}  // namespace jebena
