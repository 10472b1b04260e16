#include "model/looped_stream.h"

namespace jebena {
namespace {

Engine& IfItCanLoop(Engine& engine) {
  if (!GraphStream::CanFollow(engine.graph(), /*ivectors=*/true))
    Fail("the network looks as far as the end of its input, and cannot run in a loop");
  return engine;
}

}  // namespace

LoopedStream::LoopedStream(Inference& network)
    : network_(network),
      step_(network.request_.time_step),
      chunk_((network.options_.frames_per_chunk + step_ - 1) / step_ * step_),
      lead_((LeftContext() + step_ - 1) / step_),
      fed_(-lead_ * step_),
      frames_(IfItCanLoop(network.engine_), step_, lead_ * step_ - LeftContext()) {}

int LoopedStream::LeftContext() const {
  const InferenceOptions& options = network_.options_;
  return network_.reach_.context.left +
         (options.extra_at_ends.left >= 0 ? options.extra_at_ends.left : options.extra.left);
}

// An i-vector holds from a multiple of the chunk's length to the next.
void LoopedStream::RunChunk(LatestIvector latest) {
  const int end = ++chunks_done_ * chunk_ + network_.reach_.context.right;
  const int change = chunks_done_ == 1 ? fed_ : (fed_ + chunk_ - 1) / chunk_ * chunk_;
  const bool takes_ivectors = network_.network_->DimOf(Node::kInput, "ivector") > 0;
  RowQueue input, ivectors;
  for (; fed_ < end; ++fed_) {
    const int frame = std::clamp(fed_, 0, features_.end() - 1);
    input.Append(features_.Range(frame, frame + 1));
    if (takes_ivectors && fed_ == change) ivector_ = latest(end - 1);
    ivectors.Append({ivector_.data(), 1, static_cast<int>(ivector_.size())});
  }
  features_.DropBefore(std::min(end, features_.end() - 1));
  outputs_.Append(frames_.Feed(input.All(), false, ivectors.All()));
}

Matrix LoopedStream::Whole(ConstMatrixView features, ConstMatrixView ivectors) {
  return Feed(features, true, [&](int frame) {
    if (ivectors.empty()) Fail("it has no i-vector");
    const auto row = ivectors.Row(
        std::min((frame + 1) / std::max(network_.options_.online_ivector_period, 1), ivectors.rows() - 1));
    return std::vector<float>(row.begin(), row.end());
  });
}

Matrix LoopedStream::Feed(ConstMatrixView features, bool ends, LatestIvector latest) {
  features_.Append(features);
  const int frames = features_.end();
  const int chunks =
      ends ? (frames + chunk_ - 1) / chunk_ : (frames - network_.reach_.context.right) / chunk_;
  while (chunks_done_ < chunks) RunChunk(latest);
  const int known = (std::min(chunks_done_ * chunk_, frames) + step_ - 1) / step_;
  if (known == done_) return {};
  Matrix output(outputs_.Range(lead_ + done_, lead_ + known));
  outputs_.DropBefore(lead_ + (done_ = known));
  network_.SubtractPriors(output);
  return output;
}

}  // namespace jebena
