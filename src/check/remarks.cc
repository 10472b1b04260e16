#include "check/remarks.h"

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"
#include "data/sentences.h"

namespace jebena {
namespace {

using UtteranceTest = FunctionRef<bool(const SurveyedUtterance&)>;

// "3 utterances (a.csv, line 7, ...)"; empty if there are none.
std::string Those(const Survey& set, const KeyedLines& origins, UtteranceTest test) {
  const auto first = std::ranges::find_if(set.usable, test);
  const auto count = std::count_if(first, set.usable.end(), test);
  if (count == 0) return "";
  return fmt::format("{} of the utterances ({}{})", count, count > 1 ? "the first: " : "",
                     origins.at(first->id));
}

std::string ShownLetter(const std::string& letter) {
  return IsOrdinaryLetter(letter) ? letter : fmt::format("{} ({})", letter, CodePoints(letter));
}

std::string ListLetters(const Counts& letters) {
  constexpr size_t kMostShown = 200;
  std::vector<std::pair<std::string, int64_t>> sorted(letters.begin(), letters.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<std::string> shown;
  for (const auto& [letter, count] : sorted) {
    if (shown.size() < kMostShown) shown.push_back(fmt::format("{} {}", ShownLetter(letter), count));
  }
  return Join(shown, ", ") + (sorted.size() > kMostShown ? ", ..." : "");
}

void DescribeAudio(const Survey& set, Remarks& remarks) {
  std::vector<double> lengths;
  std::map<int, int64_t> by_rate;
  std::unordered_set<std::string_view> speakers;
  for (const SurveyedUtterance& utterance : set.usable) {
    lengths.push_back(utterance.seconds);
    ++by_rate[utterance.rate];
    speakers.insert(utterance.speaker);
  }
  std::ranges::sort(lengths);
  const bool unknown = std::ranges::all_of(set.usable, [](const auto& one) { return one.speaker == one.id; });
  std::vector<std::string> rates;
  for (const auto& [rate, count] : by_rate) rates.push_back(fmt::format("{} at {} Hz", count, rate));
  remarks.facts.insert(remarks.facts.end(),
                       {fmt::format("speech: {} utterances, {:.2f} hours ({})", lengths.size(),
                                    set.seconds / 3600, FormatDuration(set.seconds)),
                        "speakers: " + (unknown ? "not known" : std::to_string(speakers.size())),
                        fmt::format("lengths: {:.2f} to {:.2f} s, median {:.2f} s", lengths.front(),
                                    lengths.back(), lengths[lengths.size() / 2]),
                        "sample rates: " + Join(rates, ", ")});
}

void DescribeImages(const Survey& set, Remarks& remarks) {
  const auto range = [&](int SurveyedUtterance::*side) {
    std::vector<int> sizes;
    for (const SurveyedUtterance& line : set.usable) sizes.push_back(line.*side);
    std::ranges::sort(sizes);
    return fmt::format("{} to {} pixels, median {}", sizes.front(), sizes.back(), sizes[sizes.size() / 2]);
  };
  remarks.facts.insert(remarks.facts.end(), {fmt::format("lines: {}", set.usable.size()),
                                             "widths: " + range(&SurveyedUtterance::width),
                                             "heights: " + range(&SurveyedUtterance::height)});
}

std::string MediumOf(const Survey& set) { return set.of_images ? "image" : "audio"; }

std::string Amount(double seconds) {
  return seconds < 3600 ? fmt::format("{:.3g} minutes", seconds / 60)
                        : fmt::format("{:.1f} hours", seconds / 3600);
}

// People know their corpus by its whole size, so the warning begins with that where it too is small.
std::string TooLittle(double seconds, const OtherSpeech& other) {
  const auto of = [](double some) {
    return Amount(some) + " of speech is too little for a recogniser of free speech";
  };
  std::vector<std::string> rest;
  if (other.test_seconds > 0) rest.push_back(Amount(other.test_seconds) + " for testing");
  if (other.unused_seconds > 0) {
    rest.push_back(fmt::format("{} in {} recordings of the same folders that no set uses",
                               Amount(other.unused_seconds), other.unused_recordings));
  }
  if (rest.empty()) return of(seconds);
  const double whole = seconds + other.test_seconds + other.unused_seconds;
  if (whole >= kLeastSecondsOfSpeech) return fmt::format("{} (beside {})", of(seconds), Join(rest, ", and "));
  return fmt::format("{}, and only {} are for training (beside {})", of(whole), Amount(seconds),
                     Join(rest, ", and "));
}

int64_t Total(const Counts& counts) {
  int64_t total = 0;
  for (const auto& [name, count] : counts) total += count;
  return total;
}

}  // namespace

void DescribeSet(const Survey& set, const KeyedLines& origins, int rate, Remarks& remarks) {
  constexpr double kLongSeconds = 60;
  if (set.usable.empty()) return;
  set.of_images ? DescribeImages(set, remarks) : DescribeAudio(set, remarks);
  remarks.facts.push_back(fmt::format("words: {}, of {} kinds", Total(set.words), set.words.size()));
  remarks.facts.push_back(fmt::format("characters ({}): {}", set.letters.size(), ListLetters(set.letters)));

  const auto warn = [&](const std::string& what, UtteranceTest test) {
    if (const std::string those = Those(set, origins, test); !those.empty())
      remarks.warnings.push_back(those + " " + what);
  };
  warn("have no words", [](const SurveyedUtterance& one) { return one.text.empty(); });
  std::unordered_set<uint64_t> identities;
  std::unordered_set<const SurveyedUtterance*> repeats;
  for (const SurveyedUtterance& one : set.usable) {
    if (!identities.insert(one.identity).second) repeats.insert(&one);
  }
  warn("repeat the " + MediumOf(set) + " of another",
       [&](const SurveyedUtterance& one) { return repeats.contains(&one); });
  if (set.of_images) return;

  warn(fmt::format("are below {} Hz; they will be upsampled, and their highest bands are empty", rate),
       [&](const SurveyedUtterance& one) { return one.rate < rate; });
  warn("have several channels, which will be mixed", [](const SurveyedUtterance& one) { return one.mixed; });
  warn(
      "last over a minute; long ones often fail to align, so cut them with start and end times, subtitles or "
      "--align-with",
      [](const SurveyedUtterance& one) { return one.seconds > kLongSeconds; });
  warn(
      "have digits, which do not show how they are said; write numbers out",
      [](const SurveyedUtterance& one) { return one.text.find_first_of("0123456789") != std::string::npos; });

  IdSet spoken;
  for (const auto& [word, count] : set.words) spoken.insert(SpokenForm(word));
  if (const size_t spare = set.words.size() - spoken.size(); spare > 0) {
    remarks.warnings.push_back(fmt::format(
        "{} of the words differ from another only in case or punctuation; --spoken-form=true makes them one",
        spare));
  }
}

void CompareSets(const Survey& train, const Survey& test, const KeyedLines& test_origins, Remarks& remarks) {
  if (train.usable.empty() || test.words.empty()) return;
  std::unordered_set<uint64_t> audio;
  std::unordered_set<std::string_view> speakers, sentences;
  for (const SurveyedUtterance& one : train.usable) {
    audio.insert(one.identity);
    sentences.insert(one.text);
    if (one.speaker != one.id) speakers.insert(one.speaker);
  }
  const auto same_audio = [&](const SurveyedUtterance& one) { return audio.contains(one.identity); };
  const auto same_speaker = [&](const SurveyedUtterance& one) { return speakers.contains(one.speaker); };
  const auto same_sentence = [&](const SurveyedUtterance& one) { return sentences.contains(one.text); };
  const auto count = [&](UtteranceTest is) { return std::ranges::count_if(test.usable, is); };
  remarks.facts.push_back(
      fmt::format("overlap with training: {} utterances by {}, {} by speaker, {} by transcript",
                  count(same_audio), MediumOf(test), count(same_speaker), count(same_sentence)));
  if (count(same_audio) > 0)
    remarks.warnings.push_back(Those(test, test_origins, same_audio) + " have their " + MediumOf(test) +
                               " in the training set too, which flatters the score");
  if (count(same_speaker) > 0)
    remarks.warnings.push_back(Those(test, test_origins, same_speaker) +
                               " are by speakers of the training set; new voices will score worse");

  const auto unseen = [](Counts own, const Counts& known) {
    std::erase_if(own, [&](const auto& entry) { return known.contains(entry.first); });
    return own;
  };
  remarks.facts.push_back(fmt::format("words that the training text lacks: {:.1f}%",
                                      100.0 * Total(unseen(test.words, train.words)) / Total(test.words)));
  if (const Counts letters = unseen(test.letters, train.letters); !letters.empty())
    remarks.warnings.push_back("the training text lacks these characters: " + ListLetters(letters));
}

void JudgeAmount(double seconds, double parameters, Remarks& remarks, const OtherSpeech& other) {
  // Rules of thumb. DeepSpeech's released model has under 15 parameters a second, and on three hours over
  // 4000.
  constexpr double kMostParametersPerSecond = 1000, kDeepSpeechParameters = 47e6;
  const double most = kMostParametersPerSecond * seconds;
  remarks.facts.push_back(
      fmt::format("supports: a network of at most {:.3g} million parameters{}", most / 1e6,
                  most < kDeepSpeechParameters
                      ? " from scratch; egs/finetune, which starts from a pretrained one, should do better"
                      : ""));
  if (parameters > most) {
    remarks.warnings.push_back(
        fmt::format("{} of speech is too little for a network of {:.3g} million parameters, which would "
                    "learn it by heart. Use "
                    "egs/finetune, which starts from a pretrained model, or egs/custom, whose chain model is "
                    "sized to the data",
                    Amount(seconds), parameters / 1e6));
  }
  if (seconds < kLeastSecondsOfSpeech) {
    remarks.warnings.push_back(
        TooLittle(seconds, other) +
        ". Unless the vocabulary is a few hundred words, expect many of them wrong; gather "
        "some hours, from many speakers");
  }
}

}  // namespace jebena
