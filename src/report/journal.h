// What utils/stages.sh notes in exp/.stages/journal. After the line "jebena-journal VERSION", each has a
// time in seconds and one of
//
//   run                  a run began
//   begin NUMBER TITLE   a stage began
//   end, stop            it finished; it did not
//   finish               the run reached its end
#pragma once

#include <string>
#include <vector>

namespace jebena {

struct Journal {
  struct Stage {
    int number;
    std::string title;
    double begun_at = 0;
    double seconds = 0;  // Of all the tries that it took, but one that is going on or was killed.
    bool finished = false;
  };

  // Empty if there is no such file.
  static Journal Read(const std::string& file);

  // Each once, in the order of their last beginnings.
  std::vector<Stage> stages;
  bool last_run_began_a_stage = false, last_run_finished = false;
};

}  // namespace jebena
