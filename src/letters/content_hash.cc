#include "letters/content_hash.h"

#include <fmt/core.h>
#include <xxhash.h>

namespace jebena {

ContentHash ContentHash::With(std::string_view bytes) const {
  const XXH128_hash_t part = XXH3_128bits(bytes.data(), bytes.size());
  const uint64_t both[] = {high, low, part.high64, part.low64};
  const XXH128_hash_t whole = XXH3_128bits(both, sizeof both);
  return {whole.high64, whole.low64};
}

std::string ContentHash::Hex() const { return fmt::format("{:016x}{:016x}", high, low); }

}  // namespace jebena
