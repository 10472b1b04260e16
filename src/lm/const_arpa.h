// Kaldi's G.carpa: an n-gram model as a trie in one array of 32-bit cells, used where it lies in the file.
//
// The record of an n-gram is its log-probability, its back-off weight (both natural logarithms) and the
// number of its extensions, followed for each of those, in order, by the word and a link. An even link is the
// extension's log-probability, less its last bit: that n-gram has no extensions, no back-off weight and no
// record. An odd link is 2d + 1. The record is d cells after this one if d > 0, and otherwise at entry -d of
// a table of far addresses. Another table has the address of each word's unigram. Both tables count cells
// from 1, and leave 0 for none.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lm/word_scorer.h"
#include "wfst/index_map.h"

namespace jebena {

class ConstArpa {
 public:
  static constexpr int64_t kNoRecord = -1;
  static constexpr int kHeadCells = 3;
  struct Ngram {
    float log_prob;
    int64_t record;  // kNoRecord if, as a history, it changes no probability.
  };

  // A file is mapped into memory; a pipe has to be read. Look-ups throw where they meet damage.
  explicit ConstArpa(const std::string& name);

  int start_word() const { return start_word_; }
  int end_word() const { return end_word_; }
  int unknown_word() const { return unknown_word_; }  // -1 if there is none.

  std::optional<Ngram> Unigram(int word) const;
  std::optional<Ngram> Extension(int64_t record, int word) const;
  float Backoff(int64_t record) const;

 private:
  void Parse(std::string_view bytes);
  int32_t Cell(int64_t address) const;
  Ngram NgramAt(int64_t record) const;

  std::string name_;
  std::shared_ptr<const void> storage_;
  std::string_view cells_;
  std::vector<int64_t> unigrams_, far_addresses_;
  int start_word_ = -1, end_word_ = -1, unknown_word_ = -1;
};

// A word that the model lacks counts as its unknown word.
class ConstArpaScorer : public WordScorer {
 public:
  explicit ConstArpaScorer(const ConstArpa& model) : model_(model) {}

  int Start() override { return Advance(kNoHistory, model_.start_word()).next; }
  Step Advance(int state, int word) override;
  float FinalCost(int state) override { return Advance(state, model_.end_word()).cost; }

 private:
  static constexpr int kNoHistory = 0;

  const ConstArpa& model_;
  // For each state, the records of its history's suffixes, longest first. The longest determines the others.
  std::vector<std::vector<int64_t>> suffixes_ = {{}};
  IndexMap state_of_longest_;
};

}  // namespace jebena
