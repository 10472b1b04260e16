// 128-bit hashes of content.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace jebena {

struct ContentHash {
  // The hash of what this one stands for, followed by the bytes.
  ContentHash With(std::string_view bytes) const;
  std::string Hex() const;
  bool operator==(const ContentHash&) const = default;

  uint64_t high = 0, low = 0;
};

// That of all its bytes. Manifests store this, so it must never change.
ContentHash HashOfFile(const std::string& file);

}  // namespace jebena
