#include "base/content_hash.h"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/files.h"

namespace jebena {

namespace {

ContentHash Chain(ContentHash before, XXH128_hash_t part) {
  const uint64_t both[] = {before.high, before.low, part.high64, part.low64};
  const XXH128_hash_t whole = XXH3_128bits(both, sizeof both);
  return {whole.high64, whole.low64};
}

}  // namespace

ContentHash ContentHash::With(std::string_view bytes) const {
  return Chain(*this, XXH3_128bits(bytes.data(), bytes.size()));
}

std::string ContentHash::Hex() const { return fmt::format("{:016x}{:016x}", high, low); }

ContentHash HashOfFile(const std::string& file) {
  Input input(file);
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  char block[1 << 14];
  while (const size_t got = input.buffer().sgetn(block, sizeof block))
    XXH3_128bits_update(&state, block, got);
  input.Close();
  return Chain({}, XXH3_128bits_digest(&state));
}

}  // namespace jebena
