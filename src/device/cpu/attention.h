#pragma once

#include <cstddef>

namespace jebena::cpu {

// For the thread that has one head of a sequence.
size_t HeadWorkspaceFloats(int queries, int keys, int size);

}  // namespace jebena::cpu
