// Data directories from corpora of line images. docs/handwriting.md has the layouts.
#pragma once

#include <string>

#include "base/options.h"
#include "data/imports.h"

namespace jebena {

struct LineCorpusOptions {
  void Register(Options& options);

  std::string part = "all";
  std::string ids;
  bool skip_err = false;
};

// The source is a file of paths and transcripts, a folder of images with .gt.txt files, IAM's folder, or one
// of pages. Their lines become images in the folder `cut_lines`.
ImportedData ImportLines(const std::string& source, const LineCorpusOptions& options,
                         const std::string& cut_lines);
// Whether the source is one of those or a data directory of images, as far as its beginning shows.
bool HoldsLineImages(const std::string& source);

}  // namespace jebena
