// The recent rows of a matrix that keeps growing. They keep the numbers that they have in the whole.
#pragma once

#include "matrix/matrix.h"

namespace jebena {

class RowQueue {
 public:
  int begin() const { return begin_; }
  int end() const { return end_; }
  // Valid until the queue changes.
  ConstMatrixView Range(int from, int to) const { return All().Rows(from - begin_, to - from); }
  ConstMatrixView All() const { return {values_.data() + dropped_, end_ - begin_, cols_}; }

  void Append(ConstMatrixView rows) {
    if (rows.empty()) return;
    JEBENA_CHECK(end_ == 0 || rows.cols() == cols_);
    cols_ = rows.cols();
    for (int r = 0; r < rows.rows(); ++r)
      values_.insert(values_.end(), rows.RowData(r), rows.RowData(r) + cols_);
    end_ += rows.rows();
  }

  void DropBefore(int row) {
    row = std::clamp(row, begin_, end_);
    dropped_ += static_cast<ptrdiff_t>(row - begin_) * cols_;
    begin_ = row;
    if (2 * dropped_ < std::ssize(values_)) return;
    values_.erase(values_.begin(), values_.begin() + dropped_);
    dropped_ = 0;
  }

 private:
  std::vector<float> values_;
  ptrdiff_t dropped_ = 0;
  int begin_ = 0, end_ = 0, cols_ = 0;
};

}  // namespace jebena
