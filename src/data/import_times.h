// The part of a recording that a row means: its times and its channel, under whatever names and spellings.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/import_rows.h"

namespace jebena::imports {

// "12.5", "12,5", "12.5 s", "1500ms", "1:02.5" or "00:01:02,500". `unit` is the seconds in a plain
// number's 1.
std::optional<double> TryParseTime(const std::string& text, double unit = 1);

class SegmentFields {
 public:
  // The names and values of a row's columns, or of an entry's keys, that nothing else has taken.
  using Fields = std::vector<std::pair<std::string, std::string>>;

  // Throws for half of a pair, and for a field that looks like a time or a channel and is not understood.
  void Cut(const Fields& fields, Row& row);
  std::vector<std::string> NamesUsed(const Fields& fields);

 private:
  enum Role { kStart, kEnd, kDuration, kOffset, kChannel, kDoubtful, kNothing };
  struct Meaning {
    Role role;
    double unit = 1;
    bool may_be_text = false;
  };

  static Meaning MeaningOf(const std::string& name);
  std::vector<Meaning> Meanings(const Fields& fields);

  std::map<std::string, Meaning> known_;
};

}  // namespace jebena::imports
