#include "support/support.h"

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "support/test_data.h"

namespace jebena {

std::string SourcePath(const std::string& relative) { return JEBENA_SOURCE_DIR "/" + relative; }

std::string SharedPath(const std::string& relative) {
  const char* root = std::getenv("JEBENA_SHARED");
  return std::string(root != nullptr ? root : JEBENA_SOURCE_DIR "/../shared") + "/" + relative;
}

std::string TestData(const std::string& relative) { return JEBENA_SOURCE_DIR "/tests/data/" + relative; }

bool HaveShared() { return std::filesystem::is_directory(SharedPath("kaldi-fixtures")); }

ScratchFolder::ScratchFolder() : path_(std::filesystem::temp_directory_path() / "jebena-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) FailWithErrno("cannot create {}", path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::Put(const std::string& name, const std::string& bytes) const {
  const std::filesystem::path file = *this / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

Matrix GaussianMatrix(int rows, int cols, Random& random) {
  Matrix matrix(rows, cols);
  for (float& value : matrix.values()) value = random.Gaussian();
  return matrix;
}

double MaxDifference(ConstMatrixView a, ConstMatrixView b) {
  if (a.rows() != b.rows() || a.cols() != b.cols()) return INFINITY;
  double largest = 0;
  for (int r = 0; r < a.rows(); ++r) {
    for (int c = 0; c < a.cols(); ++c) {
      const double difference = std::abs(a(r, c) - b(r, c));
      if (std::isnan(difference)) return INFINITY;
      largest = std::max(largest, difference);
    }
  }
  return largest;
}

}  // namespace jebena
