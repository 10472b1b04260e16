// The frame of every checkpoint: a binary object, and then the CRC of all that comes before.
#pragma once

#include "base/function_ref.h"
#include "train/checkpoint.h"

namespace jebena {

void WriteCheckedFile(const std::string& file, FunctionRef<void(Writer&)> write);
// If it is, ReadFileWith reads it.
bool IsWhole(const std::string& file);
// Reads the token that names a checkpoint's kind, and the version after it.
void ExpectVersion(Reader& in, std::string_view token, int version);

}  // namespace jebena
