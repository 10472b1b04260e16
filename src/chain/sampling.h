// Shuffling and sampling tables of examples. Each function returns the number that it wrote.
#pragma once

#include <cstdint>

#include "chain/example.h"
#include "table/table.h"

namespace jebena {

using ExampleReader = SequentialReader<ChainExample>;
using ExampleWriter = TableWriter<ChainExample>;

// Holds the whole table. The new order follows from the seed and the keys, not from the old order.
int64_t ShuffleAll(ExampleReader& reader, int seed, ExampleWriter& writer);

// Holds `buffer_size` examples; each new one pushes out one of them at random.
int64_t ShuffleThroughBuffer(ExampleReader& reader, int buffer_size, int seed, ExampleWriter& writer);

// Holds `count` examples. Which are chosen follows from the seed and the keys, and so does their order
// unless `keep_order`.
int64_t WriteSubset(ExampleReader& reader, int count, int seed, bool keep_order, ExampleWriter& writer);

}  // namespace jebena
