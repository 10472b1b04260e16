#include "model/score_stream.h"

namespace jebena {

bool ScoreStream::CanFollow(const Inference& network) {
  return !network.options_.whole_sequences || GraphStream::CanFollow(network.engine_.graph());
}

ScoreStream::ScoreStream(Inference& network) : network_(network) {
  if (network.options_.whole_sequences) {
    frames_.emplace(network.engine_, 0);
  } else if (!network.shows_chunks() && GraphStream::CanFollow(network.engine_.graph())) {
    frames_.emplace(network.engine_, network.request_.time_step);
  }
}

Matrix ScoreStream::Feed(ConstMatrixView features, ConstMatrixView ivectors, bool ends) {
  if (network_.options_.whole_sequences) return frames_->Feed(features, ends);
  const int first = features_.end();
  features_.Append(features);
  ivectors_.Append(ivectors);
  if (features_.end() == 0) return {};
  return frames_ ? FeedWithRepeatedEnds(first, ends) : FeedChunks(ends);
}

Matrix ScoreStream::FeedWithRepeatedEnds(int first, bool ends) {
  const int step = network_.request_.time_step, end = features_.end();
  const FrameContext context = network_.reach_.context;
  const int lead = (context.left + step - 1) / step;
  RowQueue input;
  for (int t = first == 0 ? -lead * step : first; t < end + (ends ? context.right + step : 0); ++t) {
    const int frame = std::clamp(t, 0, end - 1);
    input.Append(features_.Range(frame, frame + 1));
  }
  features_.DropBefore(end - 1);
  outputs_.Append(frames_->Feed(input.All(), ends));
  const int known = std::min(outputs_.end() - lead, (end + step - 1) / step);
  if (known <= done_) return {};
  Matrix output(outputs_.Range(lead + done_, lead + known));
  outputs_.DropBefore(lead + (done_ = known));
  network_.SubtractPriors(output);
  return output;
}

Matrix ScoreStream::FeedChunks(bool ends) {
  const int step = network_.request_.time_step;
  // Chunks that do not show may have any length.
  constexpr int kShortChunk = 16;
  const int length = network_.shows_chunks() ? network_.ChunkLength() : kShortChunk;
  const FrameContext context = network_.reach_.context, extra = network_.request_.extra;
  int end = ends ? (features_.end() + step - 1) / step
                 : std::max(features_.end() - context.right - extra.right, 0) / (length * step) * length;
  RowQueue chosen;
  for (int first = done_; network_.is_online() && first < end; first += length) {
    int row = network_.IvectorRow(first, std::min(length, end - first));
    if (row >= ivectors_.end() && !ends) {
      end = first;
      break;
    }
    row = std::min(row, ivectors_.end() - 1);
    chosen.Append(ivectors_.Range(row, row + 1));
    ivectors_.DropBefore(row);
  }
  if (end <= done_) return {};
  Matrix output =
      network_.RunChunks(features_.All(), done_ * step - features_.begin(), end - done_, chosen.All());
  done_ = end;
  features_.DropBefore(done_ * step - context.left - extra.left);
  return output;
}

}  // namespace jebena
