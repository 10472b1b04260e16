#include "feat/frame_stream.h"

namespace jebena {

FrameStream::FrameStream(const FrameOptions& options, Analyse analyse) : analyse_(std::move(analyse)) {
  const SpectrumAnalyser frames(options);
  length_ = frames.length(), shift_ = frames.shift(), start_ = frames.first_start();
}

Matrix FrameStream::Feed(std::span<const float> samples, bool ends) {
  signal_.insert(signal_.end(), samples.begin(), samples.end());
  const auto first = static_cast<int>(done_ - dropped_);
  const int64_t room = std::ssize(signal_) - start_ - length_;
  const int whole = room < 0 ? 0 : static_cast<int>(room / shift_) + 1;
  if (!ends && whole <= first) return {};
  const Matrix frames = analyse_(signal_, dropped_ * shift_);
  const int end = ends ? frames.rows() : std::min(whole, frames.rows());
  if (end <= first) return {};
  done_ += end - first;
  // The frames that would be mirrored stay, and so does the last.
  const int spent = std::max(end - 1 - (std::max(-start_, 0) + shift_ - 1) / shift_, 0);
  signal_.erase(signal_.begin(), signal_.begin() + int64_t{spent} * shift_);
  dropped_ += spent;
  return Matrix(frames.Rows(first, end - first));
}

}  // namespace jebena
