// Which rows a sliding window covers, as tables for the device.
#pragma once

#include "nnet/row_layout.h"
#include "nnet/sequence_component.h"

namespace jebena {

// The rows are one height of one frame, or one pixel. See TapTable.
struct Taps {
  // `heights` are those of the input's images, if it has any. The table of readers is left empty unless it is
  // asked for.
  Taps(const Sliding& sliding, const RowLayout& input, const RowLayout& output, std::span<const int> heights,
       bool with_readers);

  BasicMatrix<int> sources, readers;
};

}  // namespace jebena
