// What the files of FSTs and of lattices have in common. Private to this library.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/encoding.h"
#include "base/error.h"
#include "wfst/fst.h"
#include "wfst/symbol_table.h"

namespace jebena::internal {

struct FstHeader {
  // `output_symbols` gets the lines of any such table.
  static FstHeader Read(Reader& in, std::string* output_symbols = nullptr);
  void Write(Writer& out) const;
  // Before each array of an aligned file.
  void SkipPadding(Reader& in) const;
  // In the vector layout: whether another state follows the first `count`.
  bool HasMoreStates(Reader& in, int count) const;

  std::string layout;
  std::string arc_type;
  int64_t start = kNoState;
  int64_t num_states = 0;  // -1 if the writer did not know it.
  int64_t num_arcs = 0;
  const SymbolTable* symbols = nullptr;  // Of both sides; only ever written.
  bool is_aligned = false;
};

bool BinaryFstFollows(Reader& in);

// The lines of the text form, up to an empty one. An arc is "from to fields...", a final state "from [cost]".
struct FstText {
  struct Line {
    int from;
    int to;  // kNoState for a final state.
    std::vector<std::string> fields;
  };
  static FstText Read(Reader& in);

  int start() const { return lines.empty() ? kNoState : lines[0].from; }

  std::vector<Line> lines;
  int num_states = 0;
};

std::string CostText(float cost);
void CheckCost(float cost);
void CheckLabel(int label);
void CheckState(int64_t state, int num_states);

// `arc_text` and `final_text` give what follows the state numbers, from the first tab.
template <class Graph, class ArcText, class FinalText>
void WriteFstText(Writer& out, const Graph& graph, const ArcText& arc_text, const FinalText& final_text) {
  const auto write_state = [&](int s) {
    const auto& state = graph.states[s];
    for (const auto& arc : state.arcs) out.Bytes(fmt::format("{}\t{}{}\n", s, arc.next, arc_text(arc)));
    if (state.is_final() || state.arcs.empty()) out.Bytes(fmt::format("{}{}\n", s, final_text(state)));
  };
  out.Bytes("\n");
  if (graph.start != kNoState) {
    write_state(graph.start);
    for (int s = 0; s < graph.num_states(); ++s) {
      if (s != graph.start) write_state(s);
    }
  }
  out.Bytes("\n");
}

}  // namespace jebena::internal
