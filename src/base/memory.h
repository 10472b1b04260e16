// Amounts of memory and disk, in bytes.
#pragma once

#include <cstdint>
#include <string>

namespace jebena {

// "700M", "1.5G", "64k"; the units are powers of 1024, and a B or iB may follow.
int64_t ParseBytes(std::string_view text);
// "700 MB", "1.5 GB", in the same units.
std::string FormatBytes(int64_t bytes);

// What could be allocated now without swapping, or passing the limit of a control group that we are in.
// `root` is for tests.
int64_t FreeMemory(const std::string& root = "");
// On the file system that holds the path.
int64_t FreeDisk(const std::string& path);

}  // namespace jebena
