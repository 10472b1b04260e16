// The little that must be known about audio containers beside libsndfile, which takes a file that was cut
// short for a shorter recording and cannot find the end of one inside an archive.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/encoding.h"

namespace jebena {

// Refuses a file that ends early. A WAV file that was streamed, with a placeholder for its size, gets the
// true one.
void CheckContainerLength(std::span<char> file);
// Its parts have times of their own, so no seek can be trusted.
bool IsJoinedOgg(std::string_view bytes);

std::string ReadEmbeddedWav(Reader& in);
void WriteWav(Writer& out, int rate, int channels, std::span<const int16_t> interleaved);

}  // namespace jebena
