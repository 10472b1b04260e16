#include "chain/minibatch_rules.h"

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace jebena {

MinibatchRules::Rule MinibatchRules::ParseRule(const std::string& text, bool alone) {
  const std::vector<std::string> sides = Split(text, "=");
  if (sides.size() != 2 && !(alone && sides.size() == 1)) Fail("expected ROWS=SIZES, found '{}'", text);
  Rule rule;
  if (sides.size() == 2) rule.example_rows = Parse<int>(sides[0]);
  for (const std::string& field : Split(sides.back(), ",")) {
    const std::vector<int> ends = ParseIntList(field);
    if (ends.empty() || ends.size() > 2 || ends.front() < 1 || ends.front() > ends.back()) {
      Fail("'{}' is neither a positive size nor a range such as 1:64", field);
    }
    rule.sizes.push_back({ends.front(), ends.back()});
  }
  if (rule.sizes.empty() || rule.example_rows < 0) Fail("'{}' is no rule; one is 150=64,32", text);
  return rule;
}

MinibatchRules::MinibatchRules(const std::string& text) {
  InContext("--minibatch-size=" + text, [&] {
    const std::vector<std::string> parts = Split(text, "/");
    if (parts.empty()) Fail("a size is needed");
    for (const std::string& part : parts) {
      Rule rule = ParseRule(part, parts.size() == 1);
      if (std::ranges::count(rules_, rule.example_rows, &Rule::example_rows) > 0) {
        Fail("there are two rules for {} rows", rule.example_rows);
      }
      rules_.push_back(std::move(rule));
    }
  });
}

int MinibatchRules::LargestWithin(int example_rows, int available) const {
  const auto distance = [&](const Rule& rule) { return std::abs(rule.example_rows - example_rows); };
  int largest = 0;
  for (const Range& range : std::ranges::min_element(rules_, {}, distance)->sizes) {
    if (range.least <= available) largest = std::max(largest, std::min(range.most, available));
  }
  return largest;
}

int MinibatchRules::Largest(int example_rows) const { return LargestWithin(example_rows, INT_MAX); }

}  // namespace jebena
