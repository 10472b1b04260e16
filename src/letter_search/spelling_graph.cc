#include "letter_search/spelling_graph.h"

#include <algorithm>
#include <cmath>
#include <queue>

namespace jebena {
namespace {

using Arc = SpellingGraph::Arc;
using Spellings = std::span<const Vocabulary::Spelling>;

// The tokens that may stand between words.
std::vector<int> GapTokens(const Alphabet& alphabet) {
  std::vector<int> tokens;
  if (alphabet.separator() >= 0) tokens.push_back(alphabet.separator());
  if (alphabet.surround() >= 0 && alphabet.surround() != alphabet.separator())
    tokens.push_back(alphabet.surround());
  return tokens;
}

bool AllowsSpareGaps(const Alphabet& alphabet) { return alphabet.is_asg() || alphabet.surround() >= 0; }

int NumberOf(const std::vector<int>& numbers, int index) {
  return numbers.empty() ? SpellingGraph::kNone : numbers[index];
}

float BestUnigram(Spellings spellings, const LmNumbering& lm) {
  if (lm.unigrams.empty()) return 0;
  float best = -HUGE_VALF;
  for (const Vocabulary::Spelling& spelling : spellings) best = std::max(best, lm.unigrams[spelling.word]);
  return best;
}

// Takes the leading spellings for which the condition holds.
template <class Condition>
Spellings TakeWhile(Spellings& spellings, const Condition& condition) {
  const Spellings taken = {spellings.begin(),
                           std::partition_point(spellings.begin(), spellings.end(), condition)};
  spellings = spellings.subspan(taken.size());
  return taken;
}

}  // namespace

SpellingGraph::SpellingGraph(const Alphabet& alphabet, const Vocabulary& vocabulary, const LmNumbering& lm) {
  // A node stands for the spellings that share their first `depth` tokens. Nodes are numbered as they are
  // queued.
  struct Branch {
    Spellings spellings;
    size_t depth;
    float charged;
  };
  const std::vector<int> gaps = GapTokens(alphabet);
  const int separator = alphabet.separator();
  std::queue<Branch> queue;
  queue.push({vocabulary.spellings, 0, 0});
  for (int num_nodes = 1; !queue.empty(); queue.pop()) {
    Branch branch = queue.front();
    const size_t depth = branch.depth;
    std::vector<Arc> arcs, endings;
    const auto word_end = [&](int token, int word, int lm_token) {
      const int lm_word = lm.of_words.empty() ? lm_token : lm.of_words[word];
      return Arc{token, kRoot, word, lm_word, -branch.charged, depth == 0};
    };
    if (depth == 0) {
      if (AllowsSpareGaps(alphabet)) {
        for (const int token : gaps) arcs.push_back({token});
      }
      endings.emplace_back();
    }
    for (const auto& whole : TakeWhile(branch.spellings, [&](auto& s) { return s.tokens.size() == depth; })) {
      for (const int token : gaps)
        arcs.push_back(
            word_end(token, whole.word, token == separator ? NumberOf(lm.of_tokens, token) : kNone));
      endings.push_back(word_end(kNone, whole.word, kNone));
    }
    while (!branch.spellings.empty()) {
      const int token = branch.spellings[0].tokens[depth], lm_token = NumberOf(lm.of_tokens, token);
      Spellings child = TakeWhile(branch.spellings, [&](auto& s) { return s.tokens[depth] == token; });
      if (separator < 0) {
        for (const auto& whole : TakeWhile(child, [&](auto& s) { return s.tokens.size() == depth + 1; }))
          arcs.push_back(word_end(token, whole.word, lm_token));
        if (child.empty()) continue;
      }
      const float best = BestUnigram(child, lm);
      arcs.push_back({token, num_nodes++, kNone, lm_token, best - branch.charged, depth == 0});
      queue.push({child, depth + 1, best});
    }
    AddNode(arcs, endings);
  }
  AddNode({}, {});
}

SpellingGraph::SpellingGraph(const Alphabet& alphabet, const LmNumbering& lm) {
  constexpr int kInWord = 1;
  const std::vector<int> gaps = GapTokens(alphabet);
  const int separator = alphabet.separator();
  for (const int node : {kRoot, kInWord}) {
    // Every word is output with one separator after it, so that equal texts have equal outputs.
    const int closing = node == kInWord ? separator : kNone;
    std::vector<Arc> arcs;
    for (int token = 0; token < alphabet.num_tokens(); ++token) {
      const int lm_token = NumberOf(lm.of_tokens, token);
      if (std::ranges::count(gaps, token) == 0) {
        arcs.push_back({token, kInWord, token, lm_token, 0, node == kRoot});
      } else if (node == kInWord || AllowsSpareGaps(alphabet)) {
        arcs.push_back({token, kRoot, closing, token == closing ? lm_token : kNone});
      }
    }
    const Arc ending = {kNone, kRoot, closing};
    AddNode(arcs, {&ending, 1});
  }
  AddNode({}, {});
}

void SpellingGraph::AddNode(std::span<const Arc> arcs, std::span<const Arc> endings) {
  const int first = static_cast<int>(arcs_.size());
  nodes_.push_back({first, first + static_cast<int>(arcs.size())});
  arcs_.insert(arcs_.end(), arcs.begin(), arcs.end());
  arcs_.insert(arcs_.end(), endings.begin(), endings.end());
}

}  // namespace jebena
