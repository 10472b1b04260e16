#include <tiffio.h>

#include <memory>
#include <sstream>
#include <tiffio.hxx>

#include "base/error.h"
#include "base/hosted.h"
#include "image/raster.h"

void jebena::JebenaDecodeTiff(std::string_view bytes, Raster& raster) {
  const BorrowedSetting<TIFFErrorHandler, TIFFSetErrorHandler> no_errors(nullptr);
  const BorrowedSetting<TIFFErrorHandler, TIFFSetWarningHandler> no_warnings(nullptr);
  std::istringstream stream{std::string(bytes)};
  const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(TIFFStreamOpen("", static_cast<std::istream*>(&stream)),
                                                    TIFFClose);
  if (!tiff) Fail("the TIFF is damaged; save it again");
  uint32_t width = 0, height = 0;
  uint16_t orientation = ORIENTATION_TOPLEFT;
  TIFFGetField(tiff.get(), TIFFTAG_IMAGEWIDTH, &width);
  TIFFGetField(tiff.get(), TIFFTAG_IMAGELENGTH, &height);
  TIFFGetField(tiff.get(), TIFFTAG_ORIENTATION, &orientation);
  raster.SetSize(width, height, 3);
  raster.orientation = orientation;

  // Asked for the file's own orientation, it leaves the pixels where they are.
  std::vector<uint32_t> pixels(size_t{width} * height);
  if (pixels.empty() ||
      TIFFReadRGBAImageOriented(tiff.get(), width, height, pixels.data(), orientation, 1) == 0)
    Fail("the TIFF is damaged, or of a kind that libtiff cannot show; save it as PNG");
  for (const uint32_t pixel : pixels) {
    // The colours come multiplied by the opacity.
    for (const uint32_t colour : {TIFFGetR(pixel), TIFFGetG(pixel), TIFFGetB(pixel)})
      raster.bytes.push_back(std::min(colour + 255 - TIFFGetA(pixel), 255U));
  }
  while (TIFFReadDirectory(tiff.get()) != 0) {
    uint32_t kind = 0;
    TIFFGetField(tiff.get(), TIFFTAG_SUBFILETYPE, &kind);
    if ((kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0)
      Fail("the TIFF has several pages; save each line as a file of its own");
  }
}
