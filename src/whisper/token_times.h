// When each token was said, from where the decoder listened as it chose it.
#pragma once

#include <span>
#include <vector>

#include "matrix/matrix.h"

namespace jebena {

// Takes a matrix of heads by frames for each token, and gives each token's first frame. They never fall.
std::vector<int> TokenStarts(std::span<const Matrix> attention);

// The tokens cover every frame, so a pause falls to a word beside it. This takes it off again.
class Pauses {
 public:
  Pauses(std::span<const float> signal, int frame_samples);

  // The frames from `first` to `end`, without a pause at either side. Some frame always stays.
  std::pair<int, int> Trim(int first, int end) const;

 private:
  std::vector<bool> is_quiet_;
};

}  // namespace jebena
