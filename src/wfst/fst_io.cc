#include "wfst/fst_io.h"

#include <algorithm>

#include "base/text.h"
#include "wfst/file_format.h"

namespace jebena {
namespace {

using internal::FstHeader;

static_assert(sizeof(Arc) == 16, "Arc has the layout of OpenFst's standard arc");

struct ConstState {
  float final_cost;
  uint32_t first_arc, num_arcs, input_epsilons, output_epsilons;
};

// A final cost is stored as a state's first element, with -1 for the label and the next state.
struct AcceptorElement {
  int label;
  float cost;
  int next;
};

void ReadVectorLayout(Reader& in, const FstHeader& header, StateSink take) {
  for (int count = 0; header.HasMoreStates(in, count); ++count) {
    const auto final_cost = in.Raw<float>();
    take({in.RawArray<Arc>(in.Raw<uint64_t>()), final_cost});
  }
}

void ReadConstLayout(Reader& in, const FstHeader& header, StateSink take) {
  std::vector<std::pair<float, uint32_t>> states;
  int64_t num_arcs = 0;
  header.SkipPadding(in);
  while (std::ssize(states) < header.num_states) {
    const auto state = in.Raw<ConstState>();
    if (state.first_arc != num_arcs) Fail("the FST's table of states is damaged");
    states.emplace_back(state.final_cost, state.num_arcs);
    num_arcs += state.num_arcs;
  }
  if (num_arcs != header.num_arcs) Fail("the FST claims {} arcs but has {}", header.num_arcs, num_arcs);
  header.SkipPadding(in);
  for (const auto& [final_cost, count] : states) take({in.RawArray<Arc>(count), final_cost});
}

void ReadAcceptorLayout(Reader& in, const FstHeader& header, StateSink take) {
  header.SkipPadding(in);
  const auto bounds = in.RawArray<uint32_t>(header.num_states + 1);
  if (!std::ranges::is_sorted(bounds)) Fail("the FST's table of states is damaged");
  header.SkipPadding(in);
  const auto elements = in.RawArray<AcceptorElement>(bounds.back());
  for (int s = 0; s < header.num_states; ++s) {
    Fst::State state;
    state.arcs.reserve(bounds[s + 1] - bounds[s]);
    for (uint32_t i = bounds[s]; i < bounds[s + 1]; ++i) {
      const auto [label, cost, next] = elements[i];
      if (label == -1) {
        state.final_cost = cost;
      } else {
        state.arcs.push_back({label, label, cost, next});
      }
    }
    take(std::move(state));
  }
}

// Returns the start.
int ReadBinaryStates(Reader& in, StateSink take) {
  FstHeader header = FstHeader::Read(in);
  if (header.layout == "olabel_lookahead") {
    // A magic number, a whole FST, and then tables that only OpenFst's composition needs.
    in.Raw<int32_t>();
    header = FstHeader::Read(in);
  }
  if (header.arc_type != "standard")
    Fail("expected an FST with standard arcs, found {}", Excerpt(header.arc_type));
  if (header.layout == "vector") {
    ReadVectorLayout(in, header, take);
  } else if (header.layout == "const") {
    ReadConstLayout(in, header, take);
  } else if (header.layout == "compact_acceptor") {
    ReadAcceptorLayout(in, header, take);
  } else {
    Fail("FSTs of type {} are not supported; use fstconvert --fst_type=vector", Excerpt(header.layout));
  }
  return static_cast<int>(header.start);
}

Fst ReadTextFst(Reader& in) {
  const auto text = internal::FstText::Read(in);
  Fst fst = {text.start(), std::vector<Fst::State>(text.num_states)};
  for (const auto& [from, to, fields] : text.lines) {
    if (to == kNoState) {
      fst.states[from].final_cost = fields.empty() ? 0 : Parse<float>(fields[0]);
    } else if (fields.size() == 2 || fields.size() == 3) {
      const float cost = fields.size() == 3 ? Parse<float>(fields[2]) : 0;
      fst.AddArc(from, {Parse<int>(fields[0]), Parse<int>(fields[1]), cost, to});
    } else {
      Fail("expected two labels and at most a cost on the arc from state {} to {}", from, to);
    }
  }
  return fst;
}

int ReadTextStates(Reader& in, StateSink take) {
  Fst fst = ReadTextFst(in);
  for (Fst::State& state : fst.states) take(std::move(state));
  return fst.start;
}

int ReadCheckedStates(Reader& in, StateSink take) {
  int count = 0, lowest = 0, highest = kNoState;
  const auto check = [&](Fst::State&& state) {
    internal::CheckCost(state.final_cost);
    for (const Arc& arc : state.arcs) {
      internal::CheckLabel(std::min(arc.input, arc.output));
      internal::CheckCost(arc.cost);
      lowest = std::min(lowest, arc.next);
      highest = std::max(highest, arc.next);
    }
    ++count;
    take(std::move(state));
  };
  const int start = in.binary() ? ReadBinaryStates(in, check) : ReadTextStates(in, check);
  if (lowest < 0) internal::CheckState(lowest, count);
  if (std::max(start, highest) != kNoState) internal::CheckState(std::max(start, highest), count);
  return start;
}

void WriteVectorLayout(Writer& out, const Fst& fst) {
  for (const Fst::State& state : fst.states) {
    out.Raw(state.final_cost).Raw<uint64_t>(state.arcs.size()).RawArray(state.arcs.data(), state.arcs.size());
  }
}

void WriteConstLayout(Writer& out, const Fst& fst) {
  uint32_t first_arc = 0;
  for (const Fst::State& state : fst.states) {
    ConstState entry = {state.final_cost, first_arc, static_cast<uint32_t>(state.arcs.size()), 0, 0};
    for (const Arc& arc : state.arcs) {
      entry.input_epsilons += arc.input == kEpsilon;
      entry.output_epsilons += arc.output == kEpsilon;
    }
    out.Raw(entry);
    first_arc += entry.num_arcs;
  }
  for (const Fst::State& state : fst.states) out.RawArray(state.arcs.data(), state.arcs.size());
}

void WriteAcceptorLayout(Writer& out, const Fst& fst) {
  std::vector<uint32_t> bounds = {0};
  std::vector<AcceptorElement> elements;
  for (const Fst::State& state : fst.states) {
    if (state.is_final()) elements.push_back({-1, state.final_cost, kNoState});
    for (const Arc& arc : state.arcs) {
      if (arc.input != arc.output) Fail("a transducer cannot be written as an acceptor");
      elements.push_back({arc.input, arc.cost, arc.next});
    }
    bounds.push_back(elements.size());
  }
  out.RawArray(bounds.data(), bounds.size()).RawArray(elements.data(), elements.size());
}

std::string OptionalCostText(float cost) { return cost == 0 ? "" : "\t" + internal::CostText(cost); }

}  // namespace

Fst ReadEmbeddedFst(Reader& in) {
  Fst fst;
  fst.start = ReadCheckedStates(in, [&](Fst::State&& state) { fst.states.push_back(std::move(state)); });
  return fst;
}

void WriteEmbeddedFst(Writer& out, const Fst& fst, FstLayout layout) {
  if (!out.binary()) {
    internal::WriteFstText(
        out, fst,
        [](const Arc& arc) {
          return fmt::format("\t{}\t{}{}", arc.input, arc.output, OptionalCostText(arc.cost));
        },
        [](const Fst::State& state) { return OptionalCostText(state.final_cost); });
    return;
  }
  int64_t num_arcs = 0;
  for (const Fst::State& state : fst.states) num_arcs += std::ssize(state.arcs);
  const auto write_header = [&](const char* name) {
    FstHeader{name, "standard", fst.start, fst.num_states(), num_arcs}.Write(out);
  };
  switch (layout) {
    case FstLayout::kVector:
      write_header("vector");
      return WriteVectorLayout(out, fst);
    case FstLayout::kConst:
      write_header("const");
      return WriteConstLayout(out, fst);
    case FstLayout::kCompactAcceptor:
      write_header("compact_acceptor");
      return WriteAcceptorLayout(out, fst);
  }
}

Fst Codec<Fst>::Read(Reader& in) {
  Reader detected(in.source(), internal::BinaryFstFollows(in));
  return ReadEmbeddedFst(detected);
}

void Codec<Fst>::Write(Writer& out, const Fst& value) { WriteEmbeddedFst(out, value, FstLayout::kVector); }

Fst ReadFst(const std::string& name) { return ReadObject<Fst>(name); }

int ScanFst(const std::string& name, StateSink take) {
  int start = kNoState;
  const auto read = [&](Reader& in) {
    Reader detected(in.source(), internal::BinaryFstFollows(in));
    start = ReadCheckedStates(detected, take);
  };
  ReadFileWith(name, read, Framing::kSelfDescribed);
  return start;
}

FstFacts ReadFstFacts(const std::string& name) {
  FstFacts facts;
  const auto read = [&](Reader& in) {
    Reader binary(in.source(), true);
    facts.layout = FstHeader::Read(binary, &facts.output_symbols).layout;
  };
  ReadFileWith(name, read, Framing::kSelfDescribed);
  return facts;
}

void FilterFst(const std::string& from, const std::string& to, FunctionRef<void(Fst&)> change) {
  const std::string source = from.empty() ? "-" : from;
  Fst fst = ReadFst(source);
  InContext(source == "-" ? "standard input" : source, [&] { change(fst); });
  WriteFst(to.empty() ? "-" : to, fst);
}

void WriteFstWithSymbols(const std::string& name, const Fst& fst, const SymbolTable& symbols) {
  const auto write = [&](Writer& out) {
    FstHeader{"vector", "standard", fst.start, fst.num_states(), 0, &symbols}.Write(out);
    WriteVectorLayout(out, fst);
  };
  WriteFileWith(name, true, write, Framing::kSelfDescribed);
}

void WriteFst(const std::string& name, const Fst& fst, FstLayout layout) {
  WriteFileWith(
      name, true, [&](Writer& out) { WriteEmbeddedFst(out, fst, layout); }, Framing::kSelfDescribed);
}

}  // namespace jebena
