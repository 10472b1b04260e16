// What re-estimation needs from the data (the files *.acc). All sums are exact: see hmm/exact_sum.h.
#pragma once

#include <span>
#include <vector>

#include "gmm/gmm_model.h"
#include "table/codec.h"

namespace jebena {

// For each component, the sums over frames of its posterior p, of p x and of p x^2.
struct MixtureStats {
  MixtureStats(int size, int dim) : counts(size), sums(size, dim), squares(size, dim) {}
  static MixtureStats Read(Reader& in);
  void Write(Writer& out) const;

  double TotalCount() const;

  std::vector<double> counts;
  DoubleMatrix sums, squares;
};

struct GmmStats {
  // All zero, in the shape of the model.
  static GmmStats For(const GmmModel& model);
  static GmmStats For(const GmmModel& model, int dim);
  static GmmStats Read(Reader& in);
  void Write(Writer& out) const;

  // For many utterances, one AlignedStats is faster.
  void AddUtterance(const GmmModel& model, ConstMatrixView features, std::span<const int> alignment);
  // The model shares each frame of `features` among its Gaussians, but the sums are of `other_features`.
  void AddUtterance(const GmmModel& model, ConstMatrixView features, const Posterior& transitions,
                    ConstMatrixView other_features);
  // Throws if the shapes differ.
  void Add(const GmmStats& other);
  void CheckShape(const GmmModel& model) const;
  // The frames of each pdf.
  std::vector<float> Occupancies() const;

  std::vector<double> transition_counts;  // By transition id.
  std::vector<MixtureStats> pdfs;
  double log_likelihood = 0, frames = 0;
};

}  // namespace jebena
