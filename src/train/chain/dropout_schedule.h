// How the proportion of dropout changes over a training.
//
// A schedule is a list such as "0,0@0.2,0.5@0.5,0": the first and last values hold at the start and the end,
// and the others at the share of the data after their @, or halfway. In between it is linear. With
// "PATTERN=" before it, it is for the components whose names match; several are separated by spaces, and the
// last one that matches counts.
#pragma once

#include <string>
#include <vector>

namespace jebena {

class DropoutSchedule {
 public:
  explicit DropoutSchedule(const std::string& text);

  // For nnet3-copy --edits, once this share of the data has been seen.
  std::string EditsAt(double share) const;

 private:
  struct Point {
    double share, proportion;
  };
  struct Curve {
    static Curve Parse(const std::string& text);
    double At(double share) const;

    std::string pattern;
    std::vector<Point> points;
  };

  std::vector<Curve> curves_;
};

}  // namespace jebena
