// The course of a network's training, from the logs in its folder.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

namespace jebena {

struct Curve {
  struct Point {
    double step, value;
  };

  // A training that goes on from a checkpoint takes some steps again, and the new values count.
  void Add(double step, double value);

  std::string name;
  std::vector<Point> points = {};
};

struct TrainingRecord {
  // Nothing unless the folder is that of a chain training or of one by epochs.
  static std::optional<TrainingRecord> Read(const std::string& folder);

  std::string folder;
  bool is_chain = false;
  const char* step_name() const { return is_chain ? "iteration" : "update"; }

  // A chain model's loss is minus its objective. It also has the loss of a fixed part of the training data.
  Curve loss{"training"}, subset_loss{"training subset"}, rate{"rate"};
  std::vector<Curve> held_out_losses = {}, token_errors = {};

  double steps_done = 0, steps = 0;
  bool finished = false;
  double seconds_left = NAN;
  double seconds = 0, seconds_waiting = 0;  // In its steps, and of those for data.
};

}  // namespace jebena
