// A line of a network config: a first word, then key=value pairs. A value runs up to the next key, so it may
// hold spaces, as descriptors do.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace jebena {

// The lines of a network's description, blank ones too, so that their places give their numbers.
std::vector<std::string> ReadNetworkLines(const std::string& file);

class ConfigLine {
 public:
  // A # begins a comment.
  explicit ConfigLine(std::string_view text);

  // Empty for a line with nothing on it.
  const std::string& kind() const { return kind_; }

  // T is std::string, bool, int or float. Taking a value removes it.
  template <class T>
  std::optional<T> Take(const std::string& key) {
    std::optional<std::string> text = TakeText(key);
    if (!text) return std::nullopt;
    if constexpr (std::is_same_v<T, std::string>) {
      return text;
    } else if constexpr (std::is_same_v<T, bool>) {
      return InContext(key, [&] { return ParseBool(*text); });
    } else {
      return InContext(key, [&] { return Parse<T>(*text); });
    }
  }
  template <class T>
  T Need(const std::string& key) {
    if (const std::optional<T> value = Take<T>(key)) return *value;
    Fail("{}= is missing", key);
  }
  // Leaves the target alone if the key is absent.
  template <class T>
  void Update(const std::string& key, T& target) {
    target = Take<T>(key).value_or(target);
  }
  // For a key that is supported at one value only.
  template <class T>
  void AllowOnly(const std::string& key, T supported) {
    if (const T value = Take<T>(key).value_or(supported); value != supported)
      Fail("{}={} is not supported", key, value);
  }
  void RefuseLeftovers() const;

 private:
  std::optional<std::string> TakeText(const std::string& key);

  std::string kind_;
  std::vector<std::pair<std::string, std::string>> values_;
};

}  // namespace jebena
