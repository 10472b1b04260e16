// Linear discriminant analysis with pdfs as classes, for the features of GMMs and in front of a network.
#pragma once

#include <vector>

#include "base/options.h"
#include "matrix/matrix.h"
#include "table/codec.h"

namespace jebena {

class LdaStats {
 public:
  // Exact sums (see hmm/exact_sum.h) stay exact in a binary file, which then holds doubles.
  enum Sums { kRounded, kExact };
  LdaStats(int num_classes, int dim, Sums sums);
  LdaStats(int num_classes, int dim) : LdaStats(num_classes, dim, kRounded) {}

  int num_classes() const { return sums_.rows(); }
  int dim() const { return sums_.cols(); }
  double count() const;

  // For each row of `features`, its classes and their weights.
  void Accumulate(ConstMatrixView features, const Posterior& classes);
  void Add(const LdaStats& other);

  std::vector<double> Mean() const;
  DoubleMatrix WithinClassCovariance() const;
  DoubleMatrix BetweenClassCovariance() const;

  static LdaStats Read(Reader& in);
  void Write(Writer& out) const;

 private:
  // sum += scale a' b, where that is symmetric.
  void AddProduct(double scale, const DoubleMatrix& a, const DoubleMatrix& b, DoubleMatrix& sum) const;
  // Adds `scale` times the scatter of the class means, each counted as often as its class.
  void AddScatterOfMeans(double scale, DoubleMatrix& scatter) const;

  bool exact_;
  std::vector<double> counts_;
  DoubleMatrix sums_;
  // The sum of x x' over all classes.
  DoubleMatrix scatter_;
};

LdaStats SumLdaFiles(std::span<const std::string> names);

struct FeatureTransformOptions {
  void Register(Options& options);

  int dim = -1;
  float within_class_factor = 0.001;
  float max_singular_value = 5;
  bool remove_offset = true;
};

// Plain LDA makes the within-class variance 1 and the between-class variance diagonal, with values b. Each
// direction is then scaled from a total variance of 1 + b to within_class_factor + b, so that those which
// tell no classes apart fade instead of being dropped (Povey, Zhang and Khudanpur, 2015).
// With remove_offset, a last column makes the mean zero.
Matrix EstimateFeatureTransform(const LdaStats& stats, const FeatureTransformOptions& options);

}  // namespace jebena
