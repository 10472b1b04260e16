// Word error rates.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/options.h"
#include "table/table.h"

namespace jebena {

struct WordErrors {
  int64_t insertions = 0, deletions = 0, substitutions = 0;
  int64_t words = 0;  // Of the references.
  int sentences = 0, wrong_sentences = 0;
  int absent = 0;  // Sentences without a hypothesis.

  // Adds the fewest edits that turn the one into the other.
  void Add(std::span<const std::string> reference, std::span<const std::string> hypothesis);
  // The same for texts whose words or characters are numbered from 0.
  void Add(std::span<const int> reference, std::span<const int> hypothesis);
  WordErrors& operator+=(const WordErrors& other);
  int64_t total() const { return insertions + deletions + substitutions; }

  // "%WER 5.17 [ 40 / 773, 2 ins, 7 del, 31 sub ]"
  std::string Headline() const;
  // Three lines: that, the sentence error rate, and how many were scored.
  std::string Report() const;
};

using Transcripts = std::vector<Entry<std::vector<std::string>>>;
// Sorted by key, with accents composed. Throws if a key repeats.
Transcripts ReadTranscripts(const std::string& rspecifier);
// Null if there is none.
const std::vector<std::string>* FindTranscript(const Transcripts& transcripts, const std::string& key);

// Calls `use` for each reference. One without a hypothesis is refused if `mode` is "strict", left out if it
// is "present", and given no words if it is "all". Returns how many had none.
using WordSpan = std::span<const std::string>;
int PairTranscripts(const Transcripts& references, const Transcripts& hypotheses, const std::string& mode,
                    FunctionRef<void(WordSpan reference, WordSpan hypothesis)> use);
void AddScoringMode(Options& options, std::string* mode);

// Calls `use` for the pairs of an alignment with the fewest edits. `gap` stands opposite an inserted or
// deleted word.
void AlignTexts(WordSpan reference, WordSpan hypothesis, const std::string& gap,
                FunctionRef<void(const std::string& said, const std::string& heard)> use);

}  // namespace jebena
