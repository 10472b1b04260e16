// The language of --minibatch-size.
#pragma once

#include <string>
#include <vector>

namespace jebena {

// "128" is one size, "32,16" a choice and "1:64" a range. In "150=64,32/300=32" an example follows the rule
// whose number is nearest to its own count of input rows.
class MinibatchRules {
 public:
  explicit MinibatchRules(const std::string& text);

  // The largest allowed size that is no more than `available`; 0 if there is none.
  int LargestWithin(int example_rows, int available) const;
  int Largest(int example_rows) const;

 private:
  struct Range {
    int least, most;
  };
  struct Rule {
    int example_rows = 0;
    std::vector<Range> sizes;
  };

  static Rule ParseRule(const std::string& text, bool alone);

  std::vector<Rule> rules_;
};

}  // namespace jebena
