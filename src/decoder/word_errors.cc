#include "decoder/word_errors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/text.h"
#include "base/unicode.h"
#include "decoder/edit_cuts.h"

namespace jebena {
namespace {

struct Edits {
  int total = 0, inserted = 0, deleted = 0;
};

// The same word has the same number in both. A table of places takes a tenth of the memory of a map.
std::array<std::vector<int>, 2> Numbered(WordSpan reference, WordSpan hypothesis) {
  std::vector<const std::string*> words;
  std::vector<int> slots(std::bit_ceil((reference.size() + hypothesis.size()) * 5 / 4 + 1), -1);
  std::array<std::vector<int>, 2> numbers;
  for (int side = 0; const WordSpan text : {reference, hypothesis}) {
    numbers[side].reserve(text.size());
    for (const std::string& word : text) {
      size_t slot = std::hash<std::string>()(word);
      while (slots[slot &= slots.size() - 1] >= 0 && *words[slots[slot]] != word) ++slot;
      if (slots[slot] < 0) slots[slot] = static_cast<int>(words.size()), words.push_back(&word);
      numbers[side].push_back(slots[slot]);
    }
    ++side;
  }
  return numbers;
}

Edits FewestEdits(Symbols reference, Symbols hypothesis) {
  // row[r] turns the first r words of the reference into the hypothesis so far.
  std::vector<Edits> row(reference.size() + 1);
  for (int r = 0; r < row.size(); ++r) row[r] = {r, 0, r};
  for (const int word : hypothesis) {
    Edits diagonal = row[0];
    ++row[0].total;
    ++row[0].inserted;
    for (size_t r = 1; r < row.size(); ++r) {
      const Edits &above = row[r], &left = row[r - 1];
      diagonal.total += word != reference[r - 1];
      // Ties go to an insertion and then to a deletion, which gives the same three counts as Kaldi.
      Edits best = {above.total + 1, above.inserted + 1, above.deleted};
      if (left.total + 1 < best.total) best = {left.total + 1, left.inserted, left.deleted + 1};
      if (diagonal.total < best.total) best = diagonal;
      diagonal = std::exchange(row[r], best);
    }
  }
  return row.back();
}

// For each pair, whether it has a word of the reference, and whether one of the hypothesis.
std::vector<std::pair<bool, bool>> AlignShortTexts(Symbols reference, Symbols hypothesis) {
  // edits[r][h] turn the first r words of the one into the first h of the other.
  std::vector<std::vector<int>> edits(reference.size() + 1, std::vector<int>(hypothesis.size() + 1));
  const auto paired = [&](int r, int h) {
    return edits[r - 1][h - 1] + (reference[r - 1] != hypothesis[h - 1]);
  };
  for (int r = 0; r <= reference.size(); ++r) {
    for (int h = 0; h <= hypothesis.size(); ++h) {
      edits[r][h] =
          r == 0 || h == 0 ? r + h : std::min({paired(r, h), edits[r - 1][h] + 1, edits[r][h - 1] + 1});
    }
  }
  std::vector<std::pair<bool, bool>> pairs;
  for (int r = std::ssize(reference), h = std::ssize(hypothesis); r > 0 || h > 0;) {
    if (r > 0 && h > 0 && edits[r][h] == paired(r, h)) {
      pairs.emplace_back(true, true), --r, --h;
    } else if (r > 0 && edits[r][h] == edits[r - 1][h] + 1) {
      pairs.emplace_back(true, false), --r;
    } else {
      pairs.emplace_back(false, true), --h;
    }
  }
  std::ranges::reverse(pairs);
  return pairs;
}

}  // namespace

void WordErrors::Add(WordSpan reference, WordSpan hypothesis) {
  const auto [said, heard] = Numbered(reference, hypothesis);
  Add(said, heard);
}

void WordErrors::Add(Symbols reference, Symbols hypothesis) {
  const int64_t before = total();
  ForEachShortPair(reference, hypothesis, [&](Symbols said, Symbols heard) {
    const Edits edits = FewestEdits(said, heard);
    insertions += edits.inserted;
    deletions += edits.deleted;
    substitutions += edits.total - edits.inserted - edits.deleted;
  });
  words += std::ssize(reference);
  ++sentences;
  wrong_sentences += total() > before;
}

WordErrors& WordErrors::operator+=(const WordErrors& other) {
  insertions += other.insertions, deletions += other.deletions, substitutions += other.substitutions;
  words += other.words, sentences += other.sentences, wrong_sentences += other.wrong_sentences;
  absent += other.absent;
  return *this;
}

std::string WordErrors::Headline() const {
  if (words == 0) Fail("there are no reference words to score against");
  return fmt::format("%WER {:.2f} [ {} / {}, {} ins, {} del, {} sub ]",
                     100 * static_cast<double>(total()) / static_cast<double>(words), total(), words,
                     insertions, deletions, substitutions);
}

std::string WordErrors::Report() const {
  return fmt::format("{}{}\n%SER {:.2f} [ {} / {} ]\nScored {} sentences, {} not present in hyp.\n",
                     Headline(), absent > 0 ? " [PARTIAL]" : "", 100.0 * wrong_sentences / sentences,
                     wrong_sentences, sentences, sentences, absent);
}

Transcripts ReadTranscripts(const std::string& rspecifier) {
  Transcripts transcripts;
  for (auto& entry : SequentialReader<std::vector<std::string>>(rspecifier)) {
    const std::string text = Join(entry.value, " "), plain = PlainText(text);
    if (plain != text) entry.value = SplitWords(plain);
    transcripts.push_back(std::move(entry));
  }
  std::ranges::sort(transcripts, {}, &Transcripts::value_type::key);
  const auto repeat = std::ranges::adjacent_find(transcripts, {}, &Transcripts::value_type::key);
  if (repeat != transcripts.end()) Fail("{} has utterance {} twice; keep one", rspecifier, repeat->key);
  return transcripts;
}

const std::vector<std::string>* FindTranscript(const Transcripts& transcripts, const std::string& key) {
  const auto entry = std::ranges::lower_bound(transcripts, key, {}, &Transcripts::value_type::key);
  return entry != transcripts.end() && entry->key == key ? &entry->value : nullptr;
}

int PairTranscripts(const Transcripts& references, const Transcripts& hypotheses, const std::string& mode,
                    FunctionRef<void(WordSpan, WordSpan)> use) {
  if (mode != "strict" && mode != "present" && mode != "all")
    Fail("--mode must be strict, present or all, not '{}'", mode);
  int absent = 0;
  for (const auto& [key, reference] : references) {
    if (const auto* hypothesis = FindTranscript(hypotheses, key)) {
      use(reference, *hypothesis);
      continue;
    }
    if (mode == "strict") Fail("there is no hypothesis for {}; --mode=all counts it as deleted", key);
    if (mode == "all") use(reference, {});
    ++absent;
  }
  return absent;
}

void AddScoringMode(Options& options, std::string* mode) {
  options.Add("mode", mode,
              "An utterance without a hypothesis is refused (strict), left out (present) or counted as "
              "deleted (all)");
}

void AlignTexts(WordSpan reference, WordSpan hypothesis, const std::string& gap,
                FunctionRef<void(const std::string&, const std::string&)> use) {
  const auto numbers = Numbered(reference, hypothesis);
  auto said = reference.begin(), heard = hypothesis.begin();
  ForEachShortPair(numbers[0], numbers[1], [&](Symbols a, Symbols b) {
    for (const auto& [is_said, is_heard] : AlignShortTexts(a, b))
      use(is_said ? *said++ : gap, is_heard ? *heard++ : gap);
  });
}

}  // namespace jebena
