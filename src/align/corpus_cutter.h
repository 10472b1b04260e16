// Cuts the long recordings of a corpus while it is imported, and keeps the account.
#pragma once

#include "align/cuts.h"
#include "align/text_aligner.h"
#include "data/imports.h"

namespace jebena {

class CorpusCutter {
 public:
  void Register(Options& options);

  // It must outlive those options.
  void Serve(ImportOptions& options);
  bool has_cut() const { return !cuts_.empty(); }
  // What was kept, and the worst of what was not.
  std::string Summary() const;
  // A row for all that was left out, the worst first.
  std::string LeftOutTable() const;

 private:
  struct Loss {
    std::string audio;
    Passage passage;
  };

  std::vector<Passage> Cut(const std::string& audio, const std::vector<Passage>& lines);
  Cuts Remembered(const std::string& audio, const std::vector<Passage>& lines);
  Cuts Compute(const std::string& audio, const std::vector<Passage>& lines);
  std::vector<Loss> WorstFirst() const;

  std::string bundle_, cache_, language_;
  std::optional<BundleFolder> folder_;
  std::unique_ptr<Device> device_;
  std::optional<TextAligner> aligner_;
  std::map<std::string, Cuts> cuts_;  // By recording.
};

}  // namespace jebena
