// Partition refinement. States stay in one block while they have the same signature: their final cost and
// their arcs, with blocks for targets. When a block splits, its largest part keeps its number, and only the
// states with an arc into another part are looked at again. A state thus moves at most log2(n) times, as in
// Hopcroft's algorithm, but nothing is indexed by label: the work space is four bytes an arc and about fifty
// a state.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "base/random.h"
#include "wfst/algorithms.h"
#include "wfst/growth.h"
#include "wfst/index_map.h"

namespace jebena {
namespace {

auto Fields(const Arc& arc) { return std::tie(arc.input, arc.output, arc.cost, arc.next); }
bool Before(const Arc& a, const Arc& b) { return Fields(a) < Fields(b); }
bool Same(const Arc& a, const Arc& b) { return Fields(a) == Fields(b); }

class Partition {
 public:
  explicit Partition(const Fst& fst)
      : fst_(fst), block_of_(fst.num_states()), members_(fst.num_states()), place_(fst.num_states()) {
    std::iota(members_.begin(), members_.end(), 0);
    std::iota(place_.begin(), place_.end(), 0);
    blocks_.reserve(fst.num_states());
    blocks_.push_back({0, fst.num_states(), fst.num_states()});
    FindSources();
  }

  // The block of each state.
  std::vector<int> Refine() {
    std::vector<int> round;
    for (pending_ = {0}; !pending_.empty(); round.clear()) {
      round.swap(pending_);
      for (const int block : round) Split(block);
    }
    return std::move(block_of_);
  }

 private:
  // A range of members_. Those from `doubtful` on are known to have one signature, which no other has.
  struct Block {
    int begin, doubtful, end;
  };
  struct Range {
    int begin, end;

    int size() const { return end - begin; }
  };

  void FindSources() {
    source_bounds_.resize(fst_.num_states() + 1);
    for (const Fst::State& state : fst_.states) {
      for (const Arc& arc : state.arcs) ++source_bounds_[arc.next];
    }
    std::partial_sum(source_bounds_.begin(), source_bounds_.end(), source_bounds_.begin());
    sources_.resize(source_bounds_.back());
    for (int s = 0; s < fst_.num_states(); ++s) {
      for (const Arc& arc : fst_.states[s].arcs) sources_[--source_bounds_[arc.next]] = s;
    }
  }

  // The final cost comes last, as an arc that leads nowhere.
  void FindSignature(int s, std::vector<Arc>& signature) const {
    signature = fst_.states[s].arcs;
    for (Arc& arc : signature) arc.next = block_of_[arc.next];
    if (!std::ranges::is_sorted(signature, Before)) std::ranges::sort(signature, Before);
    signature.erase(std::unique(signature.begin(), signature.end(), Same), signature.end());
    signature.push_back({kEpsilon, kEpsilon, fst_.states[s].final_cost, kNoState});
  }

  uint32_t HashOfSignature(int s) {
    FindSignature(s, signature_);
    uint64_t hash = 0;
    for (const auto& [input, output, cost, next] : signature_) {
      hash = MixBits(MixBits(hash + PairKey(input, output)) + PairKey(std::bit_cast<int>(cost), next));
    }
    return static_cast<uint32_t>(hash);
  }

  void Put(int s, int place) { members_[place_[s] = place] = s; }

  // Orders the range so that equal signatures are together, and adds those groups to parts_.
  void Group(Range range) {
    hashed_.clear();
    hashed_.reserve(range.size());
    for (int place = range.begin; place < range.end; ++place) {
      hashed_.emplace_back(HashOfSignature(members_[place]), members_[place]);
      growth_.Step();
    }
    std::ranges::sort(hashed_);
    for (int first = 0, end = 1; first < range.size(); first = end++) {
      for (int other = end; other < range.size() && hashed_[other].first == hashed_[first].first; ++other) {
        if (other == first + 1) FindSignature(hashed_[first].second, signature_);
        FindSignature(hashed_[other].second, other_signature_);
        if (std::ranges::equal(signature_, other_signature_, Same)) std::swap(hashed_[other], hashed_[end++]);
      }
      parts_.push_back({range.begin + first, range.begin + end});
    }
    for (int i = 0; i < range.size(); ++i) Put(hashed_[i].second, range.begin + i);
  }

  void Split(int block) {
    const auto [begin, doubtful, end] = blocks_[block];
    parts_.clear();
    if (doubtful < end) parts_.push_back({doubtful, end});
    Group({begin, doubtful});
    std::iter_swap(parts_.begin(), std::ranges::max_element(parts_, {}, &Range::size));
    blocks_[block] = {parts_[0].begin, parts_[0].begin, parts_[0].end};

    moved_.clear();
    for (const Range& part : std::span(parts_).subspan(1)) {
      for (int place = part.begin; place < part.end; ++place) {
        block_of_[members_[place]] = static_cast<int>(blocks_.size());
        moved_.push_back(members_[place]);
      }
      blocks_.push_back({part.begin, part.begin, part.end});
    }
    for (const int s : moved_) {
      for (uint32_t i = source_bounds_[s]; i < source_bounds_[s + 1]; ++i) Doubt(sources_[i]);
    }
  }

  void Doubt(int s) {
    Block& block = blocks_[block_of_[s]];
    if (place_[s] < block.doubtful || block.end - block.begin == 1) return;
    if (block.doubtful == block.begin) pending_.push_back(block_of_[s]);
    Put(members_[block.doubtful], place_[s]);
    Put(s, block.doubtful++);
  }

  const Fst& fst_;
  // The arcs that enter state s come from sources_[source_bounds_[s]] up to those of state s + 1.
  std::vector<uint32_t> source_bounds_;
  std::vector<int> sources_;

  std::vector<Block> blocks_;
  std::vector<int> block_of_, members_, place_;
  std::vector<int> pending_;  // The blocks with members in doubt.
  Growth growth_{"states compared"};

  std::vector<Arc> signature_, other_signature_;
  std::vector<std::pair<uint32_t, int>> hashed_;
  std::vector<Range> parts_;
  std::vector<int> moved_;
};

}  // namespace

void MinimizeEncoded(Fst& fst, float tolerance) {
  Connect(fst);
  if (fst.start == kNoState) return;
  const auto round = [&](float& cost) { cost = std::floor(cost / tolerance + 0.5F) * tolerance; };
  for (Fst::State& state : fst.states) {
    round(state.final_cost);
    for (Arc& arc : state.arcs) round(arc.cost);
    std::ranges::sort(state.arcs, Before);
  }
  const std::vector<int> block_of = Partition(fst).Refine();

  // Each block becomes its first state, which keeps neighbours close in memory.
  std::vector<int> number(block_of.size(), kNoState);
  int kept = 0;
  for (int s = 0; s < fst.num_states(); ++s) {
    if (number[block_of[s]] != kNoState) continue;
    std::swap(fst.states[kept], fst.states[s]);
    number[block_of[s]] = kept++;
  }
  fst.states.resize(kept);
  fst.start = number[block_of[fst.start]];
  for (Fst::State& state : fst.states) {
    for (Arc& arc : state.arcs) arc.next = number[block_of[arc.next]];
    std::ranges::sort(state.arcs, Before);
    state.arcs.erase(std::unique(state.arcs.begin(), state.arcs.end(), Same), state.arcs.end());
  }
}

}  // namespace jebena
