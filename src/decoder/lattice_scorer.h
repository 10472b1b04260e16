// Scores lattices at every language model weight and word penalty in one pass.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/options.h"
#include "decoder/word_errors.h"
#include "wfst/lattice.h"
#include "wfst/symbol_table.h"

namespace jebena {

struct ScoringOptions {
  int min_lmwt = 7;
  int max_lmwt = 17;
  std::string word_ins_penalty = "0.0,0.5,1.0";

  void Register(Options& options);
};

class LatticeScorer {
 public:
  LatticeScorer(const ScoringOptions& options, Transcripts references, SymbolTable words);

  void Add(const std::string& key, CompactLattice lattice);
  // Writes wer_WEIGHT_PENALTY, and in scoring_kaldi/ best_wer, default_wer and best.txt. An utterance that
  // had no lattice counts as all deleted.
  void Write(const std::string& folder) const;

 private:
  struct Setting {
    int weight;
    std::string penalty;  // As it was spelled, for the file's name.
  };
  // The settings share few distinct best paths.
  struct Hypotheses {
    std::vector<std::vector<int>> distinct;
    std::vector<int> of_setting;
  };

  std::vector<std::string> Hypothesis(const std::string& key, int setting) const;
  WordErrors Errors(int setting) const;

  Transcripts references_;
  SymbolTable words_;
  std::vector<Setting> settings_;
  int num_candidates_;   // The settings that were asked for, which come first.
  int default_setting_;  // Weight 10 and no penalty.
  std::map<std::string, Hypotheses> hypotheses_;
};

}  // namespace jebena
