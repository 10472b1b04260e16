// The expectation step of training an i-vector extractor, in the symbols of extractor.h.
#pragma once

#include <vector>

#include "ivector/extractor.h"
#include "table/codec.h"

namespace jebena {

// Sums over utterances; E is the expectation under the posterior of w. They are not exact: to get the same
// bytes, divide a corpus in a way that follows from the corpus alone.
struct ExtractorStats {
  // All zero, in the shape of the model.
  static ExtractorStats For(const IvectorExtractor& extractor);
  static ExtractorStats Read(Reader& in);
  void Write(Writer& out) const;

  int size() const { return static_cast<int>(counts.size()); }
  int feature_dim() const { return frame_scatters[0].rows(); }
  int ivector_dim() const { return ivector_scatter.rows(); }
  double TotalCount() const;
  ConstDoubleMatrixView CrossOf(int g) const { return cross.Rows(g * feature_dim(), feature_dim()); }
  // Throws if the shapes differ.
  void Add(const ExtractorStats& other);

  double objective = 0;        // The log-likelihood of the frames and their Gaussians, with w integrated out.
  std::vector<double> counts;  // n_g.
  DoubleMatrix cross;          // Y_g = f_g E[w]', one below another.
  DoubleMatrix moments;        // Row g is R_g = n_g E[w w'], packed.
  std::vector<DoubleMatrix> frame_scatters;  // S_g: x x' for the frames of g.
  double utterances = 0;
  std::vector<double> ivector_sum;  // E[w].
  DoubleMatrix ivector_scatter;     // E[w w'].
};

// Works on batches of utterances, so that nearly all the arithmetic is in large matrix products.
class ExtractorAccumulator {
 public:
  ExtractorAccumulator(const IvectorExtractor& extractor, int threads);

  // The posteriors are over Gaussians, for each frame.
  void Add(const Matrix& features, const Posterior& posteriors);
  ExtractorStats Finish() &&;

 private:
  struct Member {
    int utterance, frame;
    float weight;
  };

  void SumFrames(int g, DoubleMatrix& counts, DoubleMatrix& sums);
  double SolvePosterior(std::span<double> quadratic, std::span<double> linear) const;
  void AddBatch();

  const IvectorExtractor& extractor_;
  ThreadPool pool_;
  PosteriorFactors factors_;
  ExtractorStats stats_;
  std::vector<Matrix> batch_;
  int64_t batch_frames_ = 0;
  std::vector<std::vector<Member>> members_;  // The batch's frames, by Gaussian.
};

}  // namespace jebena
