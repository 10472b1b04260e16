// Kaldi's plan of iterations: how many jobs each has, at what rate, and what each job reads.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"

namespace jebena {

struct ScheduleOptions {
  void Register(Options& options);

  int num_archives = 1;
  int frame_subsampling_factor = 3;
  double num_epochs = 10;
  int num_jobs_initial = 1, num_jobs_final = 8;
  double initial_effective_lrate = 0.0002, final_effective_lrate = 0.00002;
  double proportional_shrink = 0;
  double max_param_change = 2;
  std::string minibatch_size = "128";
  int max_models_combine = 20;
  bool single_job = false;
  std::string dropout_schedule = {};
  double backstitch_scale = 0;
};

struct Iteration {
  struct Job {
    int archive;  // From 1.
    int frame_shift;
  };

  // One line of the words that train.sh reads.
  std::string ToString() const;

  int index = 0;
  double learning_rate = 0;
  double shrink = 1;  // Scales the parameters before the iteration.
  double max_param_change = 0;
  std::string minibatch_size;
  bool combined = false;  // Whether the model that it writes takes part in the final combination.
  std::vector<Job> jobs;
  double backstitch_scale = 0;
  std::string edits = {};  // Of the model, before the iteration.
};

std::vector<Iteration> MakeSchedule(const ScheduleOptions& options);

}  // namespace jebena
