#include "graph/compile.h"
#include "graph/context.h"
#include "graph/lang.h"
#include "graph/lexicon_fst.h"
#include "support/paths.h"
#include "table/table.h"
#include "wfst/fst_io.h"

namespace jebena {
namespace {

TEST(ExpandContext, GivesEachPhoneItsWindow) {
  for (const auto& [width, centre] : {std::pair(1, 0), {2, 1}, {2, 0}, {3, 1}, {5, 2}}) {
    for (int seed = 0; seed < 20; ++seed) {
      Random random(seed, "context");
      const Fst phones = RandomFst({}, random);
      const ContextFst expanded = ExpandContext(phones, width, centre, {});
      Relation expected;
      for (const auto& [key, cost] : Enumerate(phones, 9)) {
        Labels labels;
        for (int i = 0; i < key.first.size(); ++i) {
          const auto label = std::ranges::find(expanded.labels, ContextWindow(key.first, i, width, centre));
          labels.push_back(static_cast<int>(label - expanded.labels.begin()));
        }
        expected[{labels, key.second}] = cost;
      }
      ExpectSameRelation(Enumerate(expanded.fst, 9), expected);
    }
  }
}

TEST(Lexicon, TwinsAndPrefixesAreDisambiguated) {
  EXPECT_EQ(
      DisambiguationNumbers({{1, {1, 2}, 0}, {2, {1}, 0}, {3, {1, 2}, 0}, {4, {2}, 0}, {5, {1, 2, 3}, 0}}),
      Labels({1, 1, 2, 0, 0}));
}

// Phone 1 is the silence. Words 1 and 2 are homophones and prefixes of word 3; word 1 can also be phone 3.
struct ToyLanguage {
  static TreeNode Root() {
    const auto by_class = [](int first) {
      return TreeNode::Table(kPdfClassKey, {TreeNode::Leaf(first), TreeNode::Leaf(first + 1)});
    };
    return TreeNode::Table(1, {TreeNode(), by_class(0), TreeNode::Split(2, {3}, by_class(2), by_class(4)),
                               TreeNode::Split(0, {0}, by_class(6), by_class(8))});
  }

  // Every alignment of these phones, straight from the HMMs.
  void AddAlignments(const Labels& phones, const Labels& words, double cost, Relation& relation) const {
    const auto visit = [&](const auto& self, int index, int hmm_state, const Labels& ids,
                           double so_far) -> void {
      if (index == phones.size()) return AddToRelation(relation, {ids, words}, so_far, Semiring::kTropical);
      const int state = model.StatesInContext(tree, ContextWindow(phones, index, 3, 1))[hmm_state];
      for (int i = 0; i < model.NumTransitions(state); ++i) {
        const int id = model.Id(state, i), loop = model.SelfLoopOf(state);
        if (id == loop) continue;
        Labels longer = ids;
        double total = so_far;
        for (int step = id; longer.size() < kFrames; step = loop) {
          longer.push_back(step);
          total -= model.ScaledLogProb(step, kScales.transition_scale, kScales.self_loop_scale);
          self(self, index + model.IsFinal(id), model.IsFinal(id) ? 0 : model.NextHmmState(id), longer,
               total);
        }
      }
    };
    visit(visit, 0, 0, {}, cost);
  }

  Relation Alignments(const Fst& grammar) const {
    Relation relation;
    for (const auto& [key, cost] :
         Enumerate(Compose(MakeLexiconFst(entries, {{1}, 0.3}), grammar), kFrames)) {
      AddAlignments(key.first, key.second, cost, relation);
    }
    return relation;
  }

  static constexpr int kFrames = 4;
  static constexpr TransitionScales kScales = {0.8F, 0.3F};
  std::vector<LexiconEntry> entries = {{1, {2}, 0.5}, {1, {3}, 1}, {2, {2}, 0}, {3, {2, 3}, 0}};
  ContextDependency tree{3, 1, Root()};
  // The first state can be skipped out of, and the second can go back to it.
  TransitionModel model{
      tree,
      Topology({{{1, 2, 3},
                 {{0, 0, {{0, 0.5}, {1, 0.3}, {2, 0.2}}}, {1, 1, {{0, 0.1}, {1, 0.6}, {2, 0.3}}}, {}}}})};
};

TEST(GraphCompiler, TrainingGraphHasEveryAlignment) {
  const ToyLanguage toy;
  const GraphCompiler compiler(toy.tree, toy.model, MakeLexiconFst(toy.entries, {{1}, 0.3}), {}, toy.kScales);
  for (const Labels& words : {Labels{}, {1}, {3, 1}, {2, 1, 2}}) {
    ExpectSameRelation(Enumerate(compiler.TrainingGraph(words), toy.kFrames),
                       toy.Alignments(LinearAcceptor(words)));
  }
  EXPECT_EQ(compiler.TrainingGraph({1, 9}).start, kNoState);
}

TEST(GraphCompiler, DecodingGraphHasEveryAlignmentOfEverySentence) {
  const ToyLanguage toy;
  constexpr int kBackoffPhone = 4, kBackoffWord = 4;
  std::vector<LexiconEntry> entries = toy.entries;
  entries[0].phones.push_back(5);
  entries[2].phones.push_back(6);
  Fst lexicon = MakeLexiconFst(entries, {{1, 7}, 0.3});
  PassBetweenWords(lexicon, kBackoffPhone, kBackoffWord);
  Fst grammar = {
      0,
      {{{{1, 1, 0.2F, 0}, {kBackoffWord, 0, 1, 1}}}, {{{1, 1, 2, 0}, {2, 2, 1, 1}, {3, 3, 1.5, 0}}, 0.7F}}};
  const Fst graph =
      GraphCompiler(toy.tree, toy.model, lexicon, {4, 5, 6, 7}, toy.kScales).DecodingGraph(grammar);
  EraseLabels(grammar, Side::kInput, {kBackoffWord});
  ExpectSameRelation(Enumerate(graph, toy.kFrames), toy.Alignments(grammar));
}

// Composition with a path leaves the cheapest way in which `graph` takes the same inputs to the same outputs.
double CostOfPath(const Fst& graph, const Labels& inputs, const Labels& outputs) {
  Fst paths = Compose(Compose(LinearAcceptor(inputs), graph), LinearAcceptor(outputs));
  if (paths.start == kNoState) return HUGE_VAL;
  EXPECT_TRUE(TopSort(paths));
  std::vector<double> to_end(paths.num_states());
  for (int s = paths.num_states() - 1; s >= 0; --s) {
    to_end[s] = paths.states[s].final_cost;
    for (const Arc& arc : paths.states[s].arcs) to_end[s] = std::min(to_end[s], arc.cost + to_end[arc.next]);
  }
  return to_end[paths.start];
}

void ExpectRandomPathsAgree(const Fst& a, const Fst& b) {
  Random random(1, "walks");
  for (int trial = 0; trial < 40; ++trial) {
    const Fst& walked = trial % 2 == 0 ? a : b;
    Labels inputs, outputs;
    for (int s = walked.start; !walked.states[s].is_final() || random.Below(2) == 0;) {
      if (walked.states[s].arcs.empty()) break;
      const Arc& arc = walked.states[s].arcs[random.Below(walked.states[s].arcs.size())];
      if (arc.input != kEpsilon) inputs.push_back(arc.input);
      if (arc.output != kEpsilon) outputs.push_back(arc.output);
      s = arc.next;
    }
    ASSERT_NEAR(CostOfPath(a, inputs, outputs), CostOfPath(b, inputs, outputs), 0.03);
  }
}

TEST(GraphCompiler, GraphsAreEquivalentToKaldis) {
  SKIP_WITHOUT_SHARED();
  const Labels disambig = ReadLabelList(Fixture("lang/phones/disambig.int"));
  const auto chain_tree = ReadObject<ContextDependency>(Fixture("chain/tree"));
  const TransitionModel chain = ReadTransitionModel(Fixture("chain/0.trans_mdl"));
  ExpectRandomPathsAgree(
      GraphCompiler(chain_tree, chain, ReadFst(Fixture("lang/L_disambig.fst")), disambig, {1, 1})
          .DecodingGraph(ReadFst(Fixture("lang/G.fst"))),
      ReadFst(Fixture("decode/HCLG.fst")));

  const auto tree = ReadObject<ContextDependency>(Fixture("tri1/tree"));
  const TransitionModel model = ReadTransitionModel(Fixture("tri1/final.mdl"));
  const GraphCompiler compiler(tree, model, ReadFst(Fixture("lang/L.fst")), disambig, {0, 0});
  RandomAccessReader<Fst> theirs("ark:" + Fixture("ali/train_graphs.fsts"));
  for (const auto& [key, words] : SequentialReader<Labels>("ark:" + Fixture("ali/text.int"))) {
    ExpectRandomPathsAgree(compiler.TrainingGraph(words), theirs.At(key));
  }
}

TEST(Lang, LexiconFstsAreEquivalentToKaldis) {
  SKIP_WITHOUT_SHARED();
  const ScratchFolder folder;
  WriteLang(Dictionary::FromFolder(Fixture("dict")), "<UNK>", {}, folder.path());
  for (const std::string name : {"L.fst", "L_disambig.fst"}) {
    ExpectSameRelation(Enumerate(ReadFst(folder / name), 4), Enumerate(ReadFst(Fixture("lang/" + name)), 4),
                       1e-5);
  }
}

}  // namespace
}  // namespace jebena
