// A training job's saved state. docs/training.md has the format.
#pragma once

#include <optional>

#include "train/chain_trainer.h"

namespace jebena {

// A CRC-32 of whatever is written to it.
class Digest : private std::streambuf {
 public:
  Digest();
  ~Digest() override;

  Writer writer() { return {this, true}; }
  uint32_t value() const;

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override;

  struct State;
  std::unique_ptr<State> state_;
};

struct Checkpoint {
  // The position in the examples.
  struct Position {
    int minibatches = 0;
    uint32_t digest = 0;
  };

  void Save(ChainTrainer& trainer, Position position) const;
  // Nothing if there is no file. One that is damaged, or is another job's, is passed over with a warning.
  std::optional<Position> Restore(ChainTrainer& trainer) const;

  std::string file;
  uint32_t job_digest;  // Of the first network, the graph and the options.
};

}  // namespace jebena
