#include "decoder/edit_cuts.h"

#include <numeric>

#include "base/random.h"
#include "decoder/word_errors.h"
#include "support/support.h"

namespace jebena {
namespace {

int PlainDistance(const std::vector<int>& a, const std::vector<int>& b) {
  std::vector<int> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const int symbol : a) {
    int* cell = row.data();
    int diagonal = (*cell)++;
    for (const int other : b) {
      const int paired = diagonal + (symbol != other), gap = (cell[0] < cell[1] ? cell[0] : cell[1]) + 1;
      diagonal = *++cell;
      *cell = paired < gap ? paired : gap;
    }
  }
  return row.back();
}

std::vector<std::string> Spelled(const std::vector<int>& symbols) {
  std::vector<std::string> words;
  for (const int symbol : symbols) words.push_back(std::to_string(symbol));
  return words;
}

TEST(EditCuts, LongTextsHaveTheDistanceOfThePlainTable) {
  Random random(1, "cuts");
  for (int trial = 0; trial < 12; ++trial) {
    const int symbols = trial % 2 == 0 ? 3 : 900;
    const double error_rate = trial / 11.0 * (trial % 3 == 0 ? 0.05 : 1);
    std::vector<int> a(2900 + random.Below(200)), b;
    for (int& symbol : a) {
      symbol = static_cast<int>(random.Below(symbols));
      const int copies = random.Uniform() < error_rate ? static_cast<int>(random.Below(3)) : 1;
      for (int i = 0; i < copies; ++i) b.push_back(random.Uniform() < error_rate ? 0 : symbol);
    }
    // A passage that has moved takes the best path far from the diagonal.
    if (trial % 4 == 1) std::rotate(b.begin(), b.begin() + 700, b.end());
    if (trial % 4 == 2) b.resize(b.size() * 2 / 3);
    const std::vector<std::string> said = Spelled(a), heard = Spelled(b);
    WordErrors errors;
    errors.Add(said, heard);
    EXPECT_EQ(errors.total(), PlainDistance(a, b)) << trial;

    std::vector<std::string> left, right;
    int different = 0;
    AlignTexts(said, heard, "", [&](const std::string& x, const std::string& y) {
      different += x != y;
      if (!x.empty()) left.push_back(x);
      if (!y.empty()) right.push_back(y);
    });
    EXPECT_TRUE(left == said && right == heard && different == errors.total()) << trial;
  }
}

TEST(EditCuts, NoPairIsLarge) {
  std::vector<int> a(60000), b(60000);
  std::iota(a.begin(), a.end(), 0);
  std::iota(b.begin(), b.end(), 100);
  size_t largest = 0;
  ForEachShortPair(a, b, [&](Symbols x, Symbols y) { largest = std::max(largest, x.size() * y.size()); });
  EXPECT_LT(largest, 10000);
}

}  // namespace
}  // namespace jebena
