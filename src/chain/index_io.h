// Lists of indexes in Kaldi's files. In binary, an index that differs from the one before (at first, from
// zeros) by a small step in time alone is that step, in one byte; any other is the byte 127 and three
// numbers.
#pragma once

#include <span>
#include <vector>

#include "chain/example.h"

namespace jebena {

std::vector<Index> ReadIndexes(Reader& in);
void WriteIndexes(Writer& out, std::span<const Index> indexes);

}  // namespace jebena
