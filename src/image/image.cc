#include "image/image.h"

#include <png.h>

#include <csetjmp>
#include <cstdio>
#include <cstring>
// Needs <cstdio> first.
#include <jpeglib.h>

#include "base/files.h"
#include "base/text.h"

namespace jebena {
namespace {

constexpr int kWhite = 255;

// Rows from the top down, of pixels with 1, 3 or 4 bytes: grey, RGB or RGBA.
struct Raster {
  void SetSize(int64_t new_width, int64_t new_height, int new_channels) {
    if (std::max(new_width, new_height) > kMostImageSide || new_width * new_height > kMostImagePixels) {
      Fail("an image of {} by {} is over the limit of {} a side and {} pixels; cut it into lines", new_width,
           new_height, kMostImageSide, kMostImagePixels);
    }
    width = static_cast<int>(new_width), height = static_cast<int>(new_height), channels = new_channels;
  }
  // Memory grows with the rows that arrive.
  unsigned char* Row(int y) {
    const size_t step = static_cast<size_t>(width) * channels;
    if (bytes.size() < (y + 1) * step) bytes.resize((y + 1) * step);
    return &bytes[y * step];
  }

  Image Grey() const {
    Image image{Matrix(width, height)};
    const unsigned char* pixel = bytes.data();
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x, pixel += channels) {
        int grey = channels == 1 ? pixel[0] : (299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000;
        if (channels == 4) grey = kWhite - ((kWhite - grey) * pixel[3] + kWhite / 2) / kWhite;
        image.pixels(x, y) = static_cast<float>(grey) / kWhite;
      }
    }
    return image;
  }

  int width = 0, height = 0, channels = 0;
  std::vector<unsigned char> bytes;
};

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
  } else {
    Fail("this is neither PNG nor JPEG, since it begins with {}; convert it to one of those",
         Excerpt(bytes.substr(0, 8)));
  }
  return raster.Grey();
}

Image LoadImage(const std::string& place) {
  const std::string bytes = ReadFile(place);
  return InContext(place, [&] { return DecodeImage(bytes); });
}

}  // namespace jebena
