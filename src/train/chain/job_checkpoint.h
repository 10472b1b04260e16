// A chain training job's saved state. docs/training.md has the format.
#pragma once

#include <optional>

#include "train/chain/example_feeder.h"
#include "train/checkpoint.h"

namespace jebena {

struct JobCheckpoint {
  // The position in the examples.
  struct Position {
    int minibatches = 0;
    uint32_t digest = 0;
  };

  void Save(ExampleFeeder& trainer, Position position) const;
  // Nothing if there is no file. One that is damaged, or is another job's, is passed over with a warning.
  std::optional<Position> Restore(ExampleFeeder& trainer) const;

  std::string file;
  uint32_t job_digest;  // Of the first network, the graph and the options.
};

}  // namespace jebena
