// A line's features are its pixels: a frame for each column, from the top down.
#pragma once

#include "base/options.h"
#include "image/image.h"

namespace jebena {

struct ImageOptions {
  void Register(Options& options);
  void Check() const;
  bool operator==(const ImageOptions&) const = default;

  bool invert = true;
  int pad = 15;
  int height = 0;
  bool mirror = false;  // For a script that goes from right to left.
};

// Scales, pads with white, and inverts.
Matrix ImageFeatures(const ImageOptions& options, const Image& image);

// From a list of ids and places to a table. Lists every image that cannot be read, and then fails unless
// `skip_bad`.
void ExtractImageFeatures(const ImageOptions& options, const std::string& list, const std::string& specifier,
                          bool skip_bad);

}  // namespace jebena
