#include "ivector/matrix_sum.h"

#include <deque>

#include "base/log.h"
#include "ivector/dense.h"
#include "table/mapping.h"

namespace jebena {
namespace {

class MatrixSum {
 public:
  void Add(const DoubleMatrix& term, double scale = 1) {
    if (terms_++ == 0) sum_ = DoubleMatrix(term.rows(), term.cols());
    if (term.rows() != sum_.rows() || term.cols() != sum_.cols()) {
      Fail("cannot add a matrix of {} x {} to one of {} x {}", term.rows(), term.cols(), sum_.rows(),
           sum_.cols());
    }
    AddScaled(scale, term.values(), sum_.values());
  }

  DoubleMatrix Take(bool average) && {
    if (terms_ == 0) Fail("there are no matrices to add");
    for (double& x : sum_.values()) x /= average ? terms_ : 1;
    return std::move(sum_);
  }

 private:
  DoubleMatrix sum_;
  int terms_ = 0;
};

}  // namespace

DoubleMatrix SumAllMatrices(const std::vector<std::string>& inputs, bool average) {
  MatrixSum sum;
  const auto add = [&](const std::string& name, const DoubleMatrix& term) {
    InContext(name, [&] { sum.Add(term); });
  };
  for (const std::string& input : inputs) {
    if (!IsSpecifier(input)) {
      add(input, ReadObject<DoubleMatrix>(input));
      continue;
    }
    for (const auto& [key, term] : SequentialReader<DoubleMatrix>(input)) add(key, term);
  }
  return std::move(sum).Take(average);
}

int64_t SumTables(const std::vector<std::string>& tables, std::vector<double> scales, bool average,
                  const std::string& output) {
  scales.resize(tables.size(), 1);
  std::deque<RandomAccessReader<DoubleMatrix>> others;
  for (size_t i = 1; i < tables.size(); ++i) others.emplace_back(tables[i]);
  return MapTable<DoubleMatrix>(tables[0], output, [&](const std::string& key, const DoubleMatrix& first) {
    MatrixSum sum;
    sum.Add(first, scales[0]);
    for (size_t i = 1; i < tables.size(); ++i) {
      if (const DoubleMatrix* term = others[i - 1].Find(key)) {
        sum.Add(*term, scales[i]);
      } else {
        Warn("{} has no entry for {}", tables[i], key);
      }
    }
    return Matrix(std::move(sum).Take(average));
  });
}

}  // namespace jebena
