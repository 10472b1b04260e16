#include "image/image_features.h"

#include <cmath>

#include "base/log.h"
#include "base/progress.h"
#include "data/data_dir.h"
#include "image/warps.h"
#include "table/table.h"

namespace jebena {

void ImageOptions::Register(Options& options) {
  options.Add("invert", &invert, "Make white 0 and black 1");
  options.Add("pad", &pad, "White pixels to add on each side, after scaling");
  options.Add("height", &height, "Scale each image to this height, keeping its shape; 0 leaves it");
}

void ImageOptions::Check() const {
  constexpr int kMost = 2000;
  if (std::min(pad, height) < 0 || std::max(pad, height) > kMost)
    Fail("--pad and --height must be from 0 to {}", kMost);
}

Matrix ImageFeatures(const ImageOptions& options, const Image& image) {
  Matrix pixels = image.pixels;
  if (options.height > 0 && options.height != image.height()) {
    const int64_t width = std::llround(static_cast<double>(image.width()) * options.height / image.height());
    if (width > kMostImageSide)
      Fail("at a height of {} the image is {} wide, and the limit is {}", options.height, width,
           kMostImageSide);
    pixels = Resize(pixels, std::max(static_cast<int>(width), 1), options.height);
  }
  for (int x = 0; options.mirror && x < pixels.rows() / 2; ++x)
    std::ranges::swap_ranges(pixels.Row(x), pixels.Row(pixels.rows() - 1 - x));
  Matrix features(pixels.rows() + 2 * options.pad, pixels.cols() + 2 * options.pad);
  std::ranges::fill(features.values(), 1);
  features.Rows(options.pad, pixels.rows()).Cols(options.pad, pixels.cols()).CopyFrom(pixels);
  if (options.invert) {
    for (float& value : features.values()) value = 1 - value;
  }
  return features;
}

void ExtractImageFeatures(const ImageOptions& options, const std::string& list, const std::string& specifier,
                          bool skip_bad) {
  options.Check();
  const KeyedLines places =
      ReadKeyedLines(list.substr(list.starts_with("scp:") ? 4 : 0), DataFile::kAnything);
  TableWriter<Matrix> writer(specifier);
  Progress progress("images", std::ssize(places));
  int bad = 0;
  for (const auto& [id, place] : places) {
    Matrix features;
    try {
      features = ImageFeatures(options, LoadImage(place));
    } catch (const Error& error) {
      WriteLogLine(skip_bad ? "WARNING" : "ERROR", fmt::format("image '{}': {}", id, error.what()));
      ++bad;
    }
    if (!features.empty()) writer.Write(id, features);
    progress.Advance();
  }
  if (bad == std::ssize(places)) Fail("{} has no image that can be read", list);
  if (bad > 0 && !skip_bad)
    Fail("{} of {} images cannot be read; mend them, or leave them out with --skip-bad=true", bad,
         places.size());
  writer.Commit();
  Log("Done {} images, failed for {}", std::ssize(places) - bad, bad);
}

}  // namespace jebena
