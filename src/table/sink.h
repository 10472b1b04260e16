// The machinery behind TableWriter.
#pragma once

#include <memory>
#include <string>

#include "table/codec.h"

namespace jebena::internal {

class EntrySink {
 public:
  EntrySink(const std::string& specifier, Framing framing);
  ~EntrySink();

  bool is_open() const { return state_ != nullptr; }
  void Write(const std::string& key, FunctionRef<void(Writer&)> write);
  void Commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace jebena::internal
