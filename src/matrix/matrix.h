// Row-major matrices in host memory. Vectors are std::vector and std::span.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include "base/error.h"

namespace jebena {

// A window on values that somebody else owns. Taking a part is checked; element access is not.
template <class T>
class View {
 public:
  View() = default;
  View(T* data, int rows, int cols, int stride) : data_(data), rows_(rows), cols_(cols), stride_(stride) {}
  View(T* data, int rows, int cols) : View(data, rows, cols, cols) {}
  operator View<const T>() const { return {data_, rows_, cols_, stride_}; }  // NOLINT

  T* data() const { return data_; }
  int rows() const { return rows_; }
  int cols() const { return cols_; }
  int stride() const { return stride_; }
  bool empty() const { return rows_ == 0 || cols_ == 0; }

  T* RowData(int r) const { return data_ + static_cast<ptrdiff_t>(r) * stride_; }
  std::span<T> Row(int r) const { return {RowData(r), static_cast<size_t>(cols_)}; }
  T& operator()(int r, int c) const { return RowData(r)[c]; }

  View Rows(int first, int count) const {
    JEBENA_CHECK(first >= 0 && count >= 0 && first + count <= rows_);
    return {RowData(first), count, cols_, stride_};
  }
  View Cols(int first, int count) const {
    JEBENA_CHECK(first >= 0 && count >= 0 && first + count <= cols_);
    return {data_ + first, rows_, count, stride_};
  }

  // Converts the precision if it differs.
  template <class Source>
  void CopyFrom(const Source& source) const {
    JEBENA_CHECK(source.rows() == rows_ && source.cols() == cols_);
    for (int r = 0; r < rows_; ++r) std::copy_n(source.RowData(r), cols_, RowData(r));
  }

 private:
  T* data_ = nullptr;
  int rows_ = 0, cols_ = 0, stride_ = 0;
};

// Owns its values, which start at zero and have no gaps between rows.
template <class T>
class BasicMatrix {
 public:
  BasicMatrix() = default;
  BasicMatrix(int rows, int cols)
      : BasicMatrix(rows, cols, std::vector<T>(static_cast<size_t>(rows) * cols)) {}
  BasicMatrix(int rows, int cols, std::vector<T> values)
      : rows_(rows), cols_(cols), values_(std::move(values)) {
    JEBENA_CHECK(rows >= 0 && cols >= 0 && values_.size() == static_cast<size_t>(rows) * cols);
  }
  template <class U>
  explicit BasicMatrix(View<U> source) : BasicMatrix(source.rows(), source.cols()) {
    view().CopyFrom(source);
  }
  template <class U>
  explicit BasicMatrix(const BasicMatrix<U>& source) : BasicMatrix(source.view()) {}

  View<T> view() { return {data(), rows_, cols_}; }
  View<const T> view() const { return {data(), rows_, cols_}; }
  operator View<T>() { return view(); }              // NOLINT
  operator View<const T>() const { return view(); }  // NOLINT

  int rows() const { return rows_; }
  int cols() const { return cols_; }
  bool empty() const { return values_.empty(); }
  T* data() { return values_.data(); }
  const T* data() const { return values_.data(); }
  std::span<T> values() { return values_; }
  std::span<const T> values() const { return values_; }

  T* RowData(int r) { return view().RowData(r); }
  const T* RowData(int r) const { return view().RowData(r); }
  std::span<T> Row(int r) { return view().Row(r); }
  std::span<const T> Row(int r) const { return view().Row(r); }
  T& operator()(int r, int c) { return RowData(r)[c]; }
  const T& operator()(int r, int c) const { return RowData(r)[c]; }
  View<T> Rows(int first, int count) { return view().Rows(first, count); }
  View<const T> Rows(int first, int count) const { return view().Rows(first, count); }
  View<T> Cols(int first, int count) { return view().Cols(first, count); }
  View<const T> Cols(int first, int count) const { return view().Cols(first, count); }

  bool operator==(const BasicMatrix&) const = default;

 private:
  int rows_ = 0, cols_ = 0;
  std::vector<T> values_;
};

using Matrix = BasicMatrix<float>;
using MatrixView = View<float>;
using ConstMatrixView = View<const float>;
using DoubleMatrix = BasicMatrix<double>;
using DoubleMatrixView = View<double>;
using ConstDoubleMatrixView = View<const double>;

}  // namespace jebena
