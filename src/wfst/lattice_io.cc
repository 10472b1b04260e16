// Lattices are vector FSTs with arc types of their own. In text a cost is "graph,acoustic"; a compact lattice
// adds ",1_2_3" for its transition ids, and has one label per arc.
#include <algorithm>
#include <variant>

#include "base/text.h"
#include "wfst/file_format.h"
#include "wfst/lattice.h"

namespace jebena {
namespace {

using EitherLattice = std::variant<Lattice, CompactLattice>;

constexpr const char* kLatticeArcType = "lattice4";
constexpr const char* kCompactArcType = "compactlattice44";
static_assert(sizeof(Lattice::Arc) == 20, "Lattice::Arc has the layout that files have");

Lattice ReadBinaryLattice(Reader& in, const internal::FstHeader& header) {
  Lattice lattice;
  lattice.start = static_cast<int>(header.start);
  while (header.HasMoreStates(in, lattice.num_states())) {
    Lattice::State& state = lattice.states.emplace_back();
    state.final_cost = in.Raw<LatticeCost>();
    state.arcs = in.RawArray<Lattice::Arc>(in.Raw<uint64_t>());
  }
  return lattice;
}

CompactLattice ReadBinaryCompact(Reader& in, const internal::FstHeader& header) {
  CompactLattice lattice;
  lattice.start = static_cast<int>(header.start);
  while (header.HasMoreStates(in, lattice.num_states())) {
    CompactLattice::State& state = lattice.states.emplace_back();
    state.final_cost = in.Raw<LatticeCost>();
    state.final_transitions = in.RawArray<int>(in.Raw<uint32_t>());
    for (auto left = in.Raw<uint64_t>(); left > 0; --left) {
      in.Raw<int>();  // The input label, which repeats the output label.
      state.arcs.push_back(
          {in.Raw<int>(), in.Raw<LatticeCost>(), in.RawArray<int>(in.Raw<uint32_t>()), in.Raw<int>()});
    }
  }
  return lattice;
}

// Field `index` is the cost, or is absent. `transitions` is null for a plain lattice.
LatticeCost ParseLatticeCost(const std::vector<std::string>& fields, size_t index,
                             std::vector<int>* transitions) {
  if (fields.size() == index) return {};
  const auto parts = Split(fields.back(), ",");
  if (fields.size() != index + 1 || parts.size() != (transitions ? 3 : 2)) {
    Fail("expected {} labels and a lattice's costs, found {}", index, Excerpt(Join(fields, " ")));
  }
  if (transitions) {
    for (const std::string& id : Split(parts[2], "_")) transitions->push_back(Parse<int>(id));
  }
  return {Parse<float>(parts[0]), Parse<float>(parts[1])};
}

EitherLattice ReadTextLattice(Reader& in) {
  const auto text = internal::FstText::Read(in);
  const bool compact = std::ranges::any_of(text.lines, [](const internal::FstText::Line& line) {
    if (line.fields.empty()) return false;
    return (line.to != kNoState && line.fields.size() == 1) ||
           std::ranges::count(line.fields.back(), ',') == 2;
  });
  if (compact) {
    CompactLattice lattice = {text.start(), std::vector<CompactLattice::State>(text.num_states)};
    for (const auto& [from, to, fields] : text.lines) {
      CompactLattice::State& state = lattice.states[from];
      if (to == kNoState) {
        state.final_cost = ParseLatticeCost(fields, 0, &state.final_transitions);
      } else {
        state.arcs.push_back({Parse<int>(fields[0]), {}, {}, to});
        state.arcs.back().cost = ParseLatticeCost(fields, 1, &state.arcs.back().transitions);
      }
    }
    return lattice;
  }
  Lattice lattice = {text.start(), std::vector<Lattice::State>(text.num_states)};
  for (const auto& [from, to, fields] : text.lines) {
    const LatticeCost cost = ParseLatticeCost(fields, to == kNoState ? 0 : 2, nullptr);
    if (to == kNoState) {
      lattice.states[from].final_cost = cost;
    } else {
      lattice.states[from].arcs.push_back({Parse<int>(fields[0]), Parse<int>(fields[1]), cost, to});
    }
  }
  return lattice;
}

template <class Graph>
void CheckLattice(const Graph& lattice) {
  const auto check = [](LatticeCost cost) { internal::CheckCost(cost.total()); };
  if (lattice.start != kNoState) internal::CheckState(lattice.start, lattice.num_states());
  for (const auto& state : lattice.states) {
    check(state.final_cost);
    for (const auto& arc : state.arcs) {
      check(arc.cost);
      internal::CheckState(arc.next, lattice.num_states());
      if constexpr (std::is_same_v<Graph, Lattice>) {
        internal::CheckLabel(std::min(arc.input, arc.output));
      } else {
        internal::CheckLabel(arc.label);
        std::ranges::for_each(arc.transitions, internal::CheckLabel);
      }
    }
    if constexpr (std::is_same_v<Graph, CompactLattice>) {
      std::ranges::for_each(state.final_transitions, internal::CheckLabel);
    }
  }
}

EitherLattice ReadEitherLattice(Reader& in) {
  EitherLattice lattice;
  if (!internal::BinaryFstFollows(in)) {
    lattice = ReadTextLattice(in);
  } else if (const auto header = internal::FstHeader::Read(in); header.layout != "vector") {
    Fail("expected a lattice, found an FST of type {}", Excerpt(header.layout));
  } else if (header.arc_type == kLatticeArcType) {
    lattice = ReadBinaryLattice(in, header);
  } else if (header.arc_type == kCompactArcType) {
    lattice = ReadBinaryCompact(in, header);
  } else {
    Fail("expected a lattice, found an FST with arcs of type {}", Excerpt(header.arc_type));
  }
  std::visit([](const auto& graph) { CheckLattice(graph); }, lattice);
  return lattice;
}

std::string LatticeCostText(LatticeCost cost, const std::vector<int>* transitions) {
  if (cost.graph == 0 && cost.acoustic == 0 && (!transitions || transitions->empty())) return "";
  return fmt::format("\t{},{}{}", internal::CostText(cost.graph), internal::CostText(cost.acoustic),
                     transitions ? "," + Join(*transitions, "_") : "");
}

}  // namespace

Lattice Codec<Lattice>::Read(Reader& in) {
  EitherLattice lattice = ReadEitherLattice(in);
  if (const auto* compact = std::get_if<CompactLattice>(&lattice)) return Expand(*compact);
  return std::get<Lattice>(std::move(lattice));
}

CompactLattice Codec<CompactLattice>::Read(Reader& in) {
  EitherLattice lattice = ReadEitherLattice(in);
  if (const auto* plain = std::get_if<Lattice>(&lattice)) return Compact(*plain);
  return std::get<CompactLattice>(std::move(lattice));
}

void Codec<Lattice>::Write(Writer& out, const Lattice& value) {
  if (!out.binary()) {
    const auto arc_text = [](const Lattice::Arc& arc) {
      return fmt::format("\t{}\t{}{}", arc.input, arc.output, LatticeCostText(arc.cost, nullptr));
    };
    const auto final_text = [](const auto& state) { return LatticeCostText(state.final_cost, nullptr); };
    return internal::WriteFstText(out, value, arc_text, final_text);
  }
  internal::FstHeader{"vector", kLatticeArcType, value.start, value.num_states()}.Write(out);
  for (const Lattice::State& state : value.states) {
    out.Raw(state.final_cost).Raw<uint64_t>(state.arcs.size()).RawArray(state.arcs.data(), state.arcs.size());
  }
}

void Codec<CompactLattice>::Write(Writer& out, const CompactLattice& value) {
  if (!out.binary()) {
    const auto arc_text = [](const CompactLattice::Arc& arc) {
      return fmt::format("\t{}{}", arc.label, LatticeCostText(arc.cost, &arc.transitions));
    };
    const auto final_text = [](const auto& state) {
      return LatticeCostText(state.final_cost, &state.final_transitions);
    };
    return internal::WriteFstText(out, value, arc_text, final_text);
  }
  const auto write_weight = [&](LatticeCost cost, const std::vector<int>& transitions) {
    out.Raw(cost).Raw<uint32_t>(transitions.size()).RawArray(transitions.data(), transitions.size());
  };
  internal::FstHeader{"vector", kCompactArcType, value.start, value.num_states()}.Write(out);
  for (const CompactLattice::State& state : value.states) {
    write_weight(state.final_cost, state.final_transitions);
    out.Raw<uint64_t>(state.arcs.size());
    for (const CompactLattice::Arc& arc : state.arcs) {
      out.Raw(arc.label).Raw(arc.label);
      write_weight(arc.cost, arc.transitions);
      out.Raw(arc.next);
    }
  }
}

}  // namespace jebena
