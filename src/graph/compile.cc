#include "graph/compile.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "graph/hmm_expansion.h"
#include "wfst/algorithms.h"
#include "wfst/growth.h"
#include "wfst/index_map.h"

namespace jebena {

void TransitionScales::Register(Options& options) {
  options.Add("transition-scale", &transition_scale,
              "The weight of the choice among the ways out of an HMM state");
  options.Add("self-loop-scale", &self_loop_scale, "The weight of the choice between looping and leaving");
}

void TrainingGraphOptions::Register(Options& options) {
  scales.Register(options);
  options.Add("read-disambig-syms", &disambig,
              "The lexicon's inputs that are no phones: phones/disambig.int");
  options.AddFixed("reorder", "true");
  options.AddIgnored("rm-eps");
  options.AddIgnored("batch-size");
}

GraphCompiler::GraphCompiler(const ContextDependency& tree, const TransitionModel& model, Fst lexicon,
                             std::vector<int> disambig, TransitionScales scales)
    : tree_(tree),
      model_(model),
      lexicon_(std::move(lexicon)),
      disambig_(std::move(disambig)),
      scales_(scales) {
  if (lexicon_.start == kNoState) Fail("the lexicon's FST is empty");
  if (tree.num_pdfs() != model.num_pdfs()) {
    Fail("the tree has {} pdfs and the model {}; use the tree that the model was made with", tree.num_pdfs(),
         model.num_pdfs());
  }
  SortArcs(lexicon_, Side::kOutput);
  for (const int symbol : disambig_) {
    if (symbol <= 0 || model.topology().HasPhone(symbol)) {
      Fail("{} cannot be a disambiguation symbol of this model; was it trained with another phones.txt?",
           symbol);
    }
  }
}

Fst GraphCompiler::DecodingGraph(const Fst& grammar) const {
  const Stopwatch stopwatch;
  int steps_done = 0;
  const auto report = [&](const char* step, const Fst& graph) {
    constexpr int kSteps = 9;
    Log("{} of {} steps ({}: {} states, {} at most) in {}", ++steps_done, kSteps, step, graph.num_states(),
        FormatBytes(PeakMemory()), FormatDuration(stopwatch.Seconds()));
  };
  Fst graph = Compose(lexicon_, grammar);
  if (graph.start == kNoState)
    Fail("the lexicon can pronounce no sentence of the grammar; do they share words.txt?");
  report("composing LG", graph);
  graph = Determinize(graph, Semiring::kLog);
  report("determinising LG", graph);
  MinimizeEncoded(graph);
  report("minimising LG", graph);
  PushSpecial(graph);
  report("pushing LG", graph);
  return FromPhones(std::move(graph), report);
}

Fst GraphCompiler::LexiconGraph(int back_off) const {
  Fst graph = lexicon_;
  EraseLabels(graph, Side::kOutput, {back_off}, kInfiniteCost);
  graph = Determinize(graph);
  MinimizeEncoded(graph);
  return FromPhones(std::move(graph), [](const char*, const Fst&) {});
}

Fst GraphCompiler::TrainingGraph(const std::vector<int>& words) const {
  return FromPhones(Pronunciations(words), [](const char*, const Fst&) {});
}

Fst GraphCompiler::TrainingGraph(const Fst& grammar) const {
  return FromPhones(Compose(lexicon_, grammar), [](const char*, const Fst&) {});
}

Fst GraphCompiler::TrainingGraph(const std::vector<int>& words, const std::vector<std::vector<int>>& phones,
                                 int pause) const {
  Fst graph;
  int last = graph.start = graph.AddState();
  const auto append = [&](int phone, int word) {
    const int next = graph.AddState();
    graph.AddArc(std::exchange(last, next), {phone, word, 0, next});
  };
  for (size_t w = 0;; ++w) {
    append(pause, kEpsilon);
    graph.AddArc(last - 1, {kEpsilon, kEpsilon, 0, last});
    if (w == words.size()) break;
    for (const int& phone : phones[w]) append(phone, &phone == phones[w].data() ? words[w] : kEpsilon);
  }
  graph.states[last].final_cost = 0;
  return FromPhones(std::move(graph), [](const char*, const Fst&) {});
}

// The lexicon composed with one sentence, at a cost that does not grow with the vocabulary.
Fst GraphCompiler::Pronunciations(const std::vector<int>& words) const {
  Fst result;
  IndexMap index;
  std::vector<std::pair<int, int>> origins;
  const auto state_of = [&](int lexicon_state, int words_done) {
    const int s = index.Insert(PairKey(lexicon_state, words_done), result.num_states());
    if (s == result.num_states()) {
      result.AddState();
      origins.emplace_back(lexicon_state, words_done);
    }
    return s;
  };
  result.start = state_of(lexicon_.start, 0);
  for (int s = 0; s < result.num_states(); ++s) {
    const Fst::State& state = lexicon_.states[origins[s].first];
    const auto follow = [&](int word, int words_done) {
      auto arc = std::ranges::lower_bound(state.arcs, word, {}, &Arc::output);
      for (; arc != state.arcs.end() && arc->output == word; ++arc) {
        result.AddArc(s, {arc->input, word, arc->cost, state_of(arc->next, words_done)});
      }
    };
    const int done = origins[s].second;
    follow(kEpsilon, done);
    if (done == words.size()) {
      result.states[s].final_cost = state.final_cost;
    } else if (words[done] != kEpsilon) {
      follow(words[done], done + 1);
    }
  }
  Connect(result);
  return result;
}

// Each graph is freed as soon as the next exists.
Fst GraphCompiler::FromPhones(Fst graph, StepReport report) const {
  ContextFst windows = ExpandContext(graph, tree_.context_width(), tree_.central_position(), disambig_);
  graph = {};
  report("adding context", windows.fst);
  graph = ExpandHmms(windows, tree_, model_, scales_.transition_scale);
  windows = {};
  report("adding HMMs", graph);
  graph = Determinize(graph, Semiring::kLog);
  report("determinising HCLG", graph);
  for (Fst::State& state : graph.states) {
    for (Arc& arc : state.arcs) {
      if (arc.input > model_.num_ids()) arc.input = kEpsilon;
    }
  }
  RemoveEpsilonsLocally(graph);
  MinimizeEncoded(graph);
  report("minimising HCLG", graph);
  AddSelfLoops(graph, model_, scales_.self_loop_scale);
  report("adding self-loops", graph);
  return graph;
}

std::vector<int> ReadLabelList(const std::string& name) {
  std::vector<int> labels;
  if (name.empty()) return labels;
  ForEachLine(name, [&](const std::string& line) {
    for (const std::string& word : SplitWords(line)) {
      labels.push_back(Parse<int>(word));
      if (labels.back() < 0) Fail("a label cannot be negative, as {} is", word);
    }
  });
  return labels;
}

void WriteLabelList(const std::string& name, const std::vector<int>& labels) {
  if (!name.empty()) WriteFile(name, Join(labels, "\n") + (labels.empty() ? "" : "\n"));
}

}  // namespace jebena
