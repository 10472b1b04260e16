#include "chain/sampling.h"

#include <algorithm>
#include <map>

#include "base/random.h"

namespace jebena {
namespace {

struct RankedExample {
  uint64_t rank;
  int64_t arrival;
  Entry<ChainExample> entry;
};

int64_t WriteRanked(const std::vector<RankedExample>& examples, ExampleWriter& writer) {
  for (const RankedExample& example : examples) writer.Write(example.entry.key, example.entry.value);
  return examples.size();
}

}  // namespace

int64_t ShuffleAll(ExampleReader& reader, int seed, ExampleWriter& writer) {
  const Random random(seed, "shuffle egs");
  // Copies under one key must not stay together.
  std::map<std::string, int> copies;
  std::vector<RankedExample> examples;
  for (Entry<ChainExample>& entry : reader) {
    const uint64_t rank = random.For(entry.key).BitsAt(copies[entry.key]++);
    examples.push_back({rank, 0, std::move(entry)});
  }
  std::ranges::sort(examples, {}, &RankedExample::rank);
  return WriteRanked(examples, writer);
}

int64_t ShuffleThroughBuffer(ExampleReader& reader, int buffer_size, int seed, ExampleWriter& writer) {
  Random random(seed, "shuffle egs");
  std::vector<Entry<ChainExample>> buffer;
  int64_t count = 0;
  for (Entry<ChainExample>& entry : reader) {
    ++count;
    if (buffer.size() < buffer_size) {
      buffer.push_back(std::move(entry));
    } else {
      std::swap(entry, buffer[random.Below(buffer_size)]);
      writer.Write(entry.key, entry.value);
    }
  }
  random.Shuffle(buffer);
  for (const auto& [key, example] : buffer) writer.Write(key, example);
  return count;
}

int64_t WriteSubset(ExampleReader& reader, int count, int seed, bool keep_order, ExampleWriter& writer) {
  const Random random(seed, "subset of egs");
  // A heap of the lowest ranks so far, with the highest of them on top.
  std::vector<RankedExample> chosen;
  int64_t arrival = 0;
  for (Entry<ChainExample>& entry : reader) {
    chosen.push_back({random.For(entry.key).Bits(), arrival++, std::move(entry)});
    std::ranges::push_heap(chosen, {}, &RankedExample::rank);
    if (chosen.size() <= count) continue;
    std::ranges::pop_heap(chosen, {}, &RankedExample::rank);
    chosen.pop_back();
  }
  std::ranges::sort(chosen, {}, [&](const RankedExample& e) { return keep_order ? e.arrival : e.rank; });
  return WriteRanked(chosen, writer);
}

}  // namespace jebena
