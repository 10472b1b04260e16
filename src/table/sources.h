// The machinery behind table.h. It sees values only through ErasedCodec, so it is compiled once.
#pragma once

#include <memory>
#include <string>

#include "table/codec.h"

namespace jebena::internal {

using ErasedValue = std::shared_ptr<void>;

struct ErasedCodec {
  Framing framing;
  ErasedValue (*read)(Reader&);
  ErasedValue (*slice)(const void* value, const std::string& range);  // Null if the type has no ranges.
};

template <class T>
ErasedCodec Erase() {
  ErasedCodec codec{Codec<T>::kFraming,
                    [](Reader& in) -> ErasedValue { return std::make_shared<T>(Codec<T>::Read(in)); },
                    nullptr};
  if constexpr (requires { &Codec<T>::Slice; }) {
    codec.slice = [](const void* value, const std::string& range) -> ErasedValue {
      return std::make_shared<T>(Codec<T>::Slice(*static_cast<const T*>(value), range));
    };
  }
  return codec;
}

class EntrySource {
 public:
  virtual ~EntrySource() = default;
  // Null at the end, by when any producing command has been checked.
  virtual ErasedValue Next(std::string& key) = 0;
};

class KeyedSource {
 public:
  virtual ~KeyedSource() = default;
  virtual ErasedValue Find(const std::string& key) = 0;
};

std::unique_ptr<EntrySource> OpenSequential(const std::string& specifier, const ErasedCodec& codec);
std::unique_ptr<KeyedSource> OpenKeyed(const std::string& specifier, const ErasedCodec& codec);

}  // namespace jebena::internal
