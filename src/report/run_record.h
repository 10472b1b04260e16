// All that the files of a run tell about it, whether it has ended or not. Reading changes nothing.
#pragma once

#include "report/decoding_record.h"
#include "report/job_records.h"
#include "report/journal.h"
#include "report/training_record.h"

namespace jebena {

struct AlignmentRecord {
  std::string folder;
  int64_t aligned, utterances;
};

struct RunRecord {
  // A recipe's work folder, or any folder within it, such as a model's.
  static RunRecord Read(const std::string& folder);

  // A path as the recipe spells it.
  std::string Short(const std::string& path) const;
  // One sentence: whether it runs, and at which stage.
  std::string State() const;

  std::string folder;
  std::string work = {};  // The same folder, if it is no recipe's.
  bool is_running = false;
  Journal journal = {};
  JobRecords jobs = {};
  // The latest last.
  std::vector<TrainingRecord> trainings = {};
  std::vector<DecodingRecord> decodings = {};
  std::vector<AlignmentRecord> alignments = {};
  // Why a step gave up, each as "headline: explanation".
  std::vector<std::string> diagnoses = {};
};

}  // namespace jebena
