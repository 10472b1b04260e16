#include "feat/feature_writer.h"

namespace jebena {

void FeatureWriterOptions::Register(Options& options) {
  options.Add("compress", &compress, "Store about a byte a value, with some loss");
  options.Add("compression-method", &method, "1 to 7; docs/archives.md describes them");
  options.Add("write-num-frames", &lengths_specifier, "A table to receive each utterance's number of frames");
}

void FeatureWriterOptions::WriteAlone(const std::string& name, const Matrix& features, bool binary) const {
  if (!lengths_specifier.empty()) Fail("--write-num-frames needs a table of features, not a single file");
  if (!compress) return WriteObject(name, features, binary);
  WriteObject(name, CompressedMatrix(features, CompressionFromNumber(method)), binary);
}

FeatureWriter::FeatureWriter(const std::string& specifier, const FeatureWriterOptions& options)
    : method_(CompressionFromNumber(options.method)),
      plain_(options.compress ? "" : specifier),
      compressed_(options.compress ? specifier : ""),
      lengths_(options.lengths_specifier) {}

void FeatureWriter::Write(const std::string& key, const Matrix& features) {
  plain_.Write(key, features);
  if (compressed_.is_open()) {
    compressed_.Write(key, InContext(key, [&] { return CompressedMatrix(features, method_); }));
  }
  lengths_.Write(key, features.rows());
}

void FeatureWriter::Commit() {
  plain_.Commit();
  compressed_.Commit();
  lengths_.Commit();
}

}  // namespace jebena
