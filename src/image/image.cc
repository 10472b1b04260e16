#include "image/image.h"

#include <libexif/exif-data.h>
#include <png.h>

#include <cmath>
#include <csetjmp>
#include <cstdio>
#include <cstring>
// Needs <cstdio> first.
#include <jpeglib.h>

#include "base/files.h"
#include "base/module.h"
#include "base/text.h"
#include "image/raster.h"

namespace jebena {
namespace {

// The bytes are a JPEG file, or a block that begins with "Exif".
int ExifOrientation(std::string_view bytes) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()),
      exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

// Both libraries leave by a long jump after an error, so what needs a destructor is a member.
class PngDecoder {
 public:
  explicit PngDecoder(std::string_view bytes) : left_(bytes) {
    if (info_ == nullptr) throw std::bad_alloc();
  }
  PngDecoder(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  void Read(Raster& raster) {
    if (setjmp(png_jmpbuf(png_)) != 0) Fail("the PNG is damaged ({}); save it again", error_);
    png_set_read_fn(png_, this, Take);
    png_read_info(png_, info_);
    png_set_expand(png_);
    png_set_scale_16(png_);
    if (png_get_color_type(png_, info_) == PNG_COLOR_TYPE_GRAY_ALPHA ||
        png_get_valid(png_, info_, PNG_INFO_tRNS) != 0)
      png_set_gray_to_rgb(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    raster.SetSize(png_get_image_width(png_, info_), png_get_image_height(png_, info_),
                   png_get_channels(png_, info_));
    for (int row = 0; row < passes * raster.height; ++row)
      png_read_row(png_, raster.Row(row % raster.height), nullptr);
    png_read_end(png_, nullptr);
    png_uint_32 size = 0;
    if (png_bytep exif = nullptr; png_get_eXIf_1(png_, info_, &size, &exif) != 0)
      raster.orientation = ExifOrientation(std::string("Exif\0\0", 6).append(exif, exif + size));
  }

 private:
  static void Take(png_structp png, png_bytep target, size_t count) {
    std::string_view& left = static_cast<PngDecoder*>(png_get_io_ptr(png))->left_;
    if (count > left.size()) png_error(png, "it is cut short");
    std::memcpy(target, left.data(), count);
    left.remove_prefix(count);
  }
  static void Stop(png_structp png, const char* message) {
    static_cast<PngDecoder*>(png_get_error_ptr(png))->error_ = message;
    png_longjmp(png, 1);
  }

  std::string_view left_;
  std::string error_;
  // Its warnings are about colour profiles and the like, and not about the pixels.
  png_structp png_ =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Stop, [](png_structp, const char*) {});
  png_infop info_ = png_create_info_struct(png_);
};

class JpegDecoder {
 public:
  explicit JpegDecoder(std::string_view bytes) : bytes_(bytes) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = Stop;
    // After a warning it would make up the missing pixels.
    errors_.emit_message = [](j_common_ptr jpeg, int level) {
      if (level < 0) Stop(jpeg);
    };
  }
  JpegDecoder(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&jpeg_); }

  void Read(Raster& raster) {
    if (setjmp(exit_) != 0) Fail("the JPEG is damaged ({}); save it again", error_);
    jpeg_create_decompress(&jpeg_);
    jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes_.data()), bytes_.size());
    jpeg_read_header(&jpeg_, TRUE);
    if (jpeg_.out_color_space == JCS_CMYK) Fail("the JPEG is in CMYK; save it in grey or RGB");
    jpeg_.out_color_space = JCS_GRAYSCALE;
    raster.SetSize(jpeg_.image_width, jpeg_.image_height, 1);
    jpeg_start_decompress(&jpeg_);
    for (int y = 0; y < raster.height; ++y) {
      unsigned char* row = raster.Row(y);
      jpeg_read_scanlines(&jpeg_, &row, 1);
    }
  }

 private:
  static void Stop(j_common_ptr jpeg) {
    auto& self = *static_cast<JpegDecoder*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, self.error_);
    std::longjmp(self.exit_, 1);
  }

  std::string_view bytes_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf exit_{};
  char error_[JMSG_LENGTH_MAX]{};
};

}  // namespace

Image DecodeImage(std::string_view bytes) {
  if (bytes.empty()) Fail("the image file is empty");
  Raster raster;
  if (bytes.starts_with("\x89PNG")) {
    PngDecoder(bytes).Read(raster);
  } else if (bytes.starts_with("\xff\xd8")) {
    JpegDecoder(bytes).Read(raster);
    raster.orientation = ExifOrientation(bytes);
  } else if (bytes.starts_with("II") || bytes.starts_with("MM")) {
    static const auto kDecode =
        reinterpret_cast<decltype(&JebenaDecodeTiff)>(SymbolOfModule("tiff", "JebenaDecodeTiff"));
    kDecode(bytes, raster);
  } else {
    Fail("this is not PNG, JPEG or TIFF, since it begins with {}; convert it to one of those",
         Excerpt(bytes.substr(0, 8)));
  }
  return raster.Grey();
}

std::string EncodePng(const Image& image) {
  std::vector<unsigned char> shades;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x)
      shades.push_back(static_cast<unsigned char>(std::lround(255 * image.pixels(x, y))));
  }
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = image.width();
  png.height = image.height();
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, shades.data(), 0, nullptr) == 0)
    Fail("cannot make a PNG: {}", png.message);
  bytes.resize(size);
  return bytes;
}

Image LoadImage(const std::string& place) {
  const std::string bytes = ReadFile(place);
  return InContext(place, [&] { return DecodeImage(bytes); });
}

}  // namespace jebena
