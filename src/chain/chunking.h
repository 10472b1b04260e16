// Where to cut an utterance into chunks of a few fixed lengths.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/random.h"

namespace jebena {

// In output frames, that is, after subsampling.
struct Chunk {
  int first, length;
};

class ChunkPlanner {
 public:
  // `lengths` is like "140,100,60": the first may be used any number of times in an utterance, the others
  // twice in all. "-1" keeps utterances whole. These and `overlap` are input frames, and are rounded up to
  // multiples of `subsampling`.
  ChunkPlanner(const std::string& lengths, int overlap, int subsampling);

  // Lengths are chosen to leave little out and to cover little twice; what remains is spread between the
  // chunks. Empty if the utterance is shorter than every length.
  std::vector<Chunk> Plan(int input_frames, Random& random) const;
  // The listed length that is nearest, in input frames; the same number if utterances stay whole.
  int NearestLength(int input_frames) const;

 private:
  std::vector<int> ChooseLengths(int input_frames, Random& random) const;
  double Misfit(const std::vector<int>& lengths, int input_frames) const;

  // Empty for whole utterances.
  std::vector<int> lengths_;
  int overlap_, subsampling_;
};

// For each output frame, the number of chunks that hold it.
std::vector<int> Coverage(std::span<const Chunk> chunks, int output_frames);

}  // namespace jebena
