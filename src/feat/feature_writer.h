// A table of features that may be compressed, and its table of lengths.
#pragma once

#include <string>

#include "base/options.h"
#include "matrix/compressed_matrix.h"
#include "table/table.h"

namespace jebena {

struct FeatureWriterOptions {
  void Register(Options& options);
  // To a file of its own.
  void WriteAlone(const std::string& name, const Matrix& features, bool binary) const;

  bool compress = false;
  int method = 1;
  std::string lengths_specifier;
};

class FeatureWriter {
 public:
  FeatureWriter(const std::string& specifier, const FeatureWriterOptions& options);

  void Write(const std::string& key, const Matrix& features);
  void Commit();

 private:
  Compression method_;
  // One of these two is open.
  TableWriter<Matrix> plain_;
  TableWriter<CompressedMatrix> compressed_;
  TableWriter<int> lengths_;
};

}  // namespace jebena
