// The lines that report the objective, in the words that Kaldi's scripts parse, and reading them back.
#pragma once

#include <string>
#include <vector>

#include "criteria/criterion.h"

namespace jebena {

void LogIntervalScore(const Score& score, const std::string& output, bool with_xent, int first_minibatch,
                      int last_minibatch);
void LogTrainingScore(const Score& score, const std::string& output, bool with_xent);
void LogDiagnosticScore(const Score& score, bool with_xent);

void LogExampleCount(int trained, int skipped);
void LogShareKept(double share);

// What the log of a training or diagnostic job says.
struct JobReport {
  static JobReport Read(const std::string& log_file);

  double objective;   // Of 'output', per frame.
  int examples;       // That were trained on.
  double share_kept;  // Of the length of the updates, by max-change.
};

// The jobs, from 1, whose models are worth averaging: those within `tolerance` of the best. With a tolerance
// of 0, the first of the best alone.
std::vector<int> AcceptedJobs(const std::vector<double>& objectives, double tolerance);

}  // namespace jebena
