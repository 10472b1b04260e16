// What a search asks of an acoustic model: one row of log-likelihoods per frame.
#pragma once

#include <span>

#include "matrix/matrix.h"

namespace jebena {

class FrameScorer {
 public:
  virtual ~FrameScorer() = default;

  virtual int num_frames() const = 0;
  virtual int num_pdfs() const = 0;
  // True if Score fills its whole row whatever it is asked for; the search then lists no pdfs.
  virtual bool scores_all_pdfs() const = 0;
  // Unscaled log-likelihoods, indexed by pdf and valid until the next call. Only those of `pdfs`, which has
  // no repeats, are looked at. Frames come in order, from 0 again if the search is retried.
  virtual const float* Score(int frame, std::span<const int> pdfs) = 0;
};

// Log-likelihoods that were computed beforehand: a row per frame, a column per pdf.
class MatrixScorer final : public FrameScorer {
 public:
  explicit MatrixScorer(ConstMatrixView log_likelihoods) : values_(log_likelihoods) {}

  int num_frames() const override { return values_.rows(); }
  int num_pdfs() const override { return values_.cols(); }
  bool scores_all_pdfs() const override { return true; }
  const float* Score(int frame, std::span<const int>) override { return values_.RowData(frame); }

 private:
  ConstMatrixView values_;
};

}  // namespace jebena
