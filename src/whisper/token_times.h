// When each token was said, from where the decoder listened as it chose it.
#pragma once

#include <span>
#include <vector>

#include "matrix/matrix.h"

namespace jebena {

// Takes a matrix of heads by frames for each token, and gives each token's first frame. They never fall.
std::vector<int> TokenStarts(std::span<const Matrix> attention);

}  // namespace jebena
