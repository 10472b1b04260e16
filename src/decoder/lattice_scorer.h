// Scores lattices at every language model weight and word penalty in one pass.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "decoder/join_pieces.h"
#include "decoder/word_errors.h"
#include "wfst/lattice.h"
#include "wfst/symbol_table.h"

namespace jebena {

struct ScoringOptions {
  int min_lmwt = 7;
  int max_lmwt = 17;
  std::string word_ins_penalty = "0.0,0.5,1.0";
  bool smooth = false, default_too = true, decode_mbr = false;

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
    std::vector<std::vector<std::string>> distinct;
    std::vector<int> of_setting;
  };

  std::vector<std::string> Decode(const CompactLattice& lattice, const Setting& setting) const;
  std::vector<std::string> Hypothesis(const std::string& key, int setting) const;
  WordErrors Errors(int setting) const;
  int Best(const std::vector<WordErrors>& errors) const;

  Transcripts references_;
  SymbolTable words_;
  bool smooth_, decode_mbr_, has_pieces_ = HasPieces(words_);
  std::vector<Setting> settings_;
  int num_candidates_;                  // The settings that were asked for, which come first.
  std::optional<int> default_setting_;  // Weight 10 and no penalty.
  std::map<std::string, Hypotheses> hypotheses_;
};

}  // namespace jebena
