#include "chain/index_io.h"

#include <cstdlib>

namespace jebena {
namespace {

constexpr int8_t kWholeIndex = 127;
constexpr int kLargestStep = 124;
// Keeps differences of times, and shifted times, within an int.
constexpr int kLatestTime = 1 << 29;

}  // namespace

std::vector<Index> ReadIndexes(Reader& in) {
  in.Expect("<I1V>");
  const int count = in.Count();
  std::vector<Index> indexes;
  indexes.reserve(std::min(count, 1 << 16));
  for (Index index; indexes.size() < count; indexes.push_back(index)) {
    if (!in.binary()) in.Expect("<I1>");
    const int8_t step = in.binary() ? in.Raw<int8_t>() : kWholeIndex;
    if (step == kWholeIndex) {
      index = {in.Int(), in.Int(), in.Int()};
    } else if (std::abs(step) <= kLargestStep) {
      index.t += step;
    } else {
      Fail("byte {} cannot begin an index", int{step});
    }
    if (index.n < 0 || index.t < -kLatestTime || index.t > kLatestTime) {
      Fail("an index has sequence {} and time {}", index.n, index.t);
    }
  }
  return indexes;
}

void WriteIndexes(Writer& out, std::span<const Index> indexes) {
  out.Token("<I1V>").Int(indexes.size());
  Index last;
  for (const Index& index : indexes) {
    if (!out.binary()) {
      out.Token("<I1>").Int(index.n).Int(index.t).Int(index.x);
    } else if (index.n == last.n && index.x == last.x && std::abs(index.t - last.t) <= kLargestStep) {
      out.Raw<int8_t>(index.t - last.t);
    } else {
      out.Raw(kWholeIndex).Int(index.n).Int(index.t).Int(index.x);
    }
    last = index;
  }
}

}  // namespace jebena
