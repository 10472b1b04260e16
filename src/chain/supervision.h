// The numerator of LF-MMI: the pdf sequences that a stretch of speech may have.
#pragma once

#include <span>
#include <vector>

#include "base/encoding.h"
#include "wfst/fst.h"

namespace jebena {

// Labels are pdf + 1, and each arc takes one frame. Whatever Read returns has passed Check.
struct Supervision {
  int num_frames() const { return num_sequences * frames_per_sequence; }
  bool is_end_to_end() const { return !e2e_fsts.empty(); }

  // Throws unless the fields are as their comments say.
  void Check() const;
  static Supervision Read(Reader& in);
  void Write(Writer& out) const;

  float weight = 1;
  int num_sequences = 1;
  int frames_per_sequence = 0;
  // The number of pdfs.
  int label_dim = 0;
  // The sequences one after another, so that every path has num_frames() arcs. The start is state 0, states
  // are in order of their frame, and the states of the last frame are the final ones.
  Fst fst;
  // In place of `fst`: an acceptor for each sequence, with loops and without epsilons.
  std::vector<Fst> e2e_fsts;
  // Optional with e2e_fsts: a pdf for each frame.
  std::vector<int> alignment_pdfs;
};

// For each state, the number of arcs that lead to it from the start. Throws unless the acceptor has the
// shape of Supervision::fst.
std::vector<int> StateFrames(const Fst& fst);

// Makes the start of a connected acceptor state 0. Without loops, this is also the order of time.
void SortBreadthFirst(Fst& fst);

// The parts must agree in weight, length and label_dim. Where two meet, all paths go through one state.
Supervision MergeSupervisions(std::span<const Supervision* const> parts);

}  // namespace jebena
