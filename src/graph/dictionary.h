// A dict folder: the phones, and how each word is pronounced.
#pragma once

#include <string>
#include <vector>

namespace jebena {

struct Pronunciation {
  std::string word;
  std::vector<std::string> phones;
  double probability = 1;
};

struct Dictionary {
  using PhoneSets = std::vector<std::vector<std::string>>;

  // Checks that the files agree with each other. lexiconp.txt, if it exists, is read in place of lexicon.txt.
  static Dictionary FromFolder(const std::string& folder);

  // The phones of a line (stress variants, say) share a root of the tree.
  PhoneSets silence_phones, nonsilence_phones;
  PhoneSets extra_questions;
  std::string optional_silence;
  // Sorted by word and phones, without repeats.
  std::vector<Pronunciation> lexicon;
};

}  // namespace jebena
