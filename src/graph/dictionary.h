// A dict folder: the phones, and how each word is pronounced.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace jebena {

// How silence goes with a word (Chen, Xu, Wu, Povey and Khudanpur, 2015). A gap between two words is silent
// with the first's probability times the second's factor.
struct SilenceHabits {
  double probability_after = 0.5;
  double factor_if_silence_before = 1, factor_if_speech_before = 1;
};

struct Pronunciation {
  std::string word;
  std::vector<std::string> phones;
  double probability = 1;
  SilenceHabits silence = {};
};

struct Dictionary {
  using PhoneSets = std::vector<std::vector<std::string>>;

  // Checks that the files agree with each other. Of lexiconp_silprob.txt, lexiconp.txt and lexicon.txt, the
  // first that exists is read.
  static Dictionary FromFolder(const std::string& folder);

  // The phones of a line (stress variants, say) share a root of the tree.
  PhoneSets silence_phones, nonsilence_phones;
  PhoneSets extra_questions;
  std::string optional_silence;
  // Sorted by word and phones, without repeats.
  std::vector<Pronunciation> lexicon;
  // Those of the gaps after a sentence's start and before its end, if the lexicon has habits.
  std::optional<SilenceHabits> sentence_silence;
};

}  // namespace jebena
