#include "lm/const_arpa.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/mapped_file.h"
#include "table/codec.h"
#include "wfst/fst.h"

namespace jebena {
namespace {

class MemoryBuffer : public std::streambuf {
 public:
  explicit MemoryBuffer(std::string_view bytes) {
    char* begin = const_cast<char*>(bytes.data());
    setg(begin, begin, begin + bytes.size());
  }

  // The next cells, which are not touched.
  std::string_view SkipCells(int64_t count) {
    if (count < 0 || count > (egptr() - gptr()) / static_cast<int>(sizeof(int32_t))) Fail("it was cut short");
    const std::string_view cells(gptr(), count * sizeof(int32_t));
    setg(eback(), gptr() + cells.size(), egptr());
    return cells;
  }
};

}  // namespace

ConstArpa::ConstArpa(const std::string& name) : name_(name) {
  std::string_view bytes;
  if (std::error_code error; std::filesystem::is_regular_file(name, error)) {
    const auto file = std::make_shared<MappedFile>(name);
    storage_ = file;
    bytes = file->bytes();
  } else {
    const auto copy = std::make_shared<std::string>(ReadFile(name));
    storage_ = copy;
    bytes = *copy;
  }
  InContext(name, [&] { Parse(bytes); });
  if (!Unigram(start_word_) || !Unigram(end_word_))
    Fail("{} lacks the word that begins or ends a sentence", name);
}

void ConstArpa::Parse(std::string_view bytes) {
  if (!bytes.starts_with(std::string_view("\0B<ConstArpaLm> ", 16)))
    Fail("this is no packed language model; make one with arpa-to-const-arpa");
  MemoryBuffer buffer(bytes);
  Reader in = BeginReading(&buffer, Framing::kMarked);
  in.Expect("<ConstArpaLm>");
  in.Expect("<LmInfo>");
  start_word_ = in.Int();
  end_word_ = in.Int();
  unknown_word_ = in.Int();
  in.Count();  // The order, which the trie shows too.
  in.Expect("</LmInfo>");
  in.Expect("<LmStates>");
  if (in.Raw<char>() != sizeof(int64_t)) Fail("expected the number of cells");
  cells_ = buffer.SkipCells(in.Raw<int64_t>());
  in.Expect("</LmStates>");
  in.Expect("<LmUnigram>");
  unigrams_ = in.RawArray<int64_t>(in.Count());
  in.Expect("</LmUnigram>");
  in.Expect("<LmOverflow>");
  far_addresses_ = in.RawArray<int64_t>(in.Count());
  in.Expect("</LmOverflow>");
  in.Expect("</ConstArpaLm>");
  for (const auto* table : {&unigrams_, &far_addresses_}) {
    for (const int64_t address : *table) {
      if (address < 0 || address > cells_.size() / sizeof(int32_t)) Fail("an address lies outside the model");
    }
  }
}

// The array is not aligned in the file.
int32_t ConstArpa::Cell(int64_t address) const {
  if (static_cast<uint64_t>(address) >= cells_.size() / sizeof(int32_t))
    Fail("{} is damaged; make it again with arpa-to-const-arpa", name_);
  int32_t cell = 0;
  std::memcpy(&cell, cells_.data() + address * sizeof cell, sizeof cell);
  return cell;
}

float ConstArpa::Backoff(int64_t record) const { return std::bit_cast<float>(Cell(record + 1)); }

ConstArpa::Ngram ConstArpa::NgramAt(int64_t record) const {
  return {std::bit_cast<float>(Cell(record)),
          Cell(record + 2) > 0 || Backoff(record) != 0 ? record : kNoRecord};
}

std::optional<ConstArpa::Ngram> ConstArpa::Unigram(int word) const {
  if (word < 0 || word >= unigrams_.size() || unigrams_[word] == 0) return std::nullopt;
  return NgramAt(unigrams_[word] - 1);
}

std::optional<ConstArpa::Ngram> ConstArpa::Extension(int64_t record, int word) const {
  for (int64_t low = 0, high = Cell(record + 2); low < high;) {
    const int64_t middle = (low + high) / 2, pair = record + kHeadCells + 2 * middle;
    if (const int found = Cell(pair); found < word) {
      low = middle + 1;
    } else if (found > word) {
      high = middle;
    } else {
      const int32_t link = Cell(pair + 1), distance = link / 2;
      if (link % 2 == 0) return Ngram{std::bit_cast<float>(link), kNoRecord};
      if (distance > 0) return NgramAt(record + distance);
      return NgramAt(-distance < far_addresses_.size() ? far_addresses_[-distance] - 1 : kNoRecord);
    }
  }
  return std::nullopt;
}

WordScorer::Step ConstArpaScorer::Advance(int state, int word) {
  std::optional<ConstArpa::Ngram> unigram = model_.Unigram(word);
  if (!unigram) unigram = model_.Unigram(word = model_.unknown_word());
  if (!unigram) return {kInfiniteCost, kNoState};

  float log_prob = 0;
  bool found = false;
  std::vector<int64_t> next;
  const auto take = [&](const ConstArpa::Ngram& ngram) {
    if (!std::exchange(found, true)) log_prob += ngram.log_prob;
    if (ngram.record != ConstArpa::kNoRecord) next.push_back(ngram.record);
  };
  for (const int64_t history : suffixes_[state]) {
    if (const auto ngram = model_.Extension(history, word)) {
      take(*ngram);
    } else if (!found) {
      log_prob += model_.Backoff(history);
    }
  }
  take(*unigram);
  if (!(log_prob < kInfiniteCost)) Fail("the language model gives word {} no proper probability", word);
  if (next.empty()) return {-log_prob, kNoHistory};
  const int number = state_of_longest_.Insert(next[0], static_cast<int>(suffixes_.size()));
  if (number == suffixes_.size()) suffixes_.push_back(std::move(next));
  return {-log_prob, number};
}

}  // namespace jebena
