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

void ReadVectorLayout(Reader& in, const FstHeader& header, Fst& fst) {
  while (header.HasMoreStates(in, fst.num_states())) {
    Fst::State& state = fst.states.emplace_back();
    state.final_cost = in.Raw<float>();
    state.arcs = in.RawArray<Arc>(in.Raw<uint64_t>());
  }
}

void ReadConstLayout(Reader& in, const FstHeader& header, Fst& fst) {
  const auto states = in.RawArray<ConstState>(header.num_states);
  fst.states.reserve(states.size());
  int64_t arcs_read = 0;
  for (const ConstState& state : states) {
    if (state.first_arc != arcs_read) Fail("the FST's table of states is damaged");
    fst.states.push_back({in.RawArray<Arc>(state.num_arcs), state.final_cost});
    arcs_read += state.num_arcs;
  }
  if (arcs_read != header.num_arcs) Fail("the FST claims {} arcs but has {}", header.num_arcs, arcs_read);
}

void ReadAcceptorLayout(Reader& in, const FstHeader& header, Fst& fst) {
  const auto bounds = in.RawArray<uint32_t>(header.num_states + 1);
  if (!std::ranges::is_sorted(bounds)) Fail("the FST's table of states is damaged");
  const auto elements = in.RawArray<AcceptorElement>(bounds.back());
  fst.states.resize(header.num_states);
  for (int s = 0; s < fst.num_states(); ++s) {
    fst.states[s].arcs.reserve(bounds[s + 1] - bounds[s]);
    for (uint32_t i = bounds[s]; i < bounds[s + 1]; ++i) {
      const auto [label, cost, next] = elements[i];
      if (label == -1) {
        fst.states[s].final_cost = cost;
      } else {
        fst.AddArc(s, {label, label, cost, next});
      }
    }
  }
}

Fst ReadBinaryFst(Reader& in) {
  const FstHeader header = FstHeader::Read(in);
  if (header.arc_type != "standard")
    Fail("expected an FST with standard arcs, found {}", Excerpt(header.arc_type));
  Fst fst;
  fst.start = static_cast<int>(header.start);
  if (header.layout == "vector") {
    ReadVectorLayout(in, header, fst);
  } else if (header.layout == "const") {
    ReadConstLayout(in, header, fst);
  } else if (header.layout == "compact_acceptor") {
    ReadAcceptorLayout(in, header, fst);
  } else {
    Fail("FSTs of type {} are not supported; use fstconvert --fst_type=vector", Excerpt(header.layout));
  }
  return fst;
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

Fst Checked(Fst fst) {
  if (fst.start != kNoState) internal::CheckState(fst.start, fst.num_states());
  for (const Fst::State& state : fst.states) {
    internal::CheckCost(state.final_cost);
    for (const Arc& arc : state.arcs) {
      internal::CheckLabel(std::min(arc.input, arc.output));
      internal::CheckCost(arc.cost);
      internal::CheckState(arc.next, fst.num_states());
    }
  }
  return fst;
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

Fst ReadEmbeddedFst(Reader& in) { return Checked(in.binary() ? ReadBinaryFst(in) : ReadTextFst(in)); }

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

void WriteFst(const std::string& name, const Fst& fst, FstLayout layout) {
  WriteFileWith(
      name, true, [&](Writer& out) { WriteEmbeddedFst(out, fst, layout); }, Framing::kSelfDescribed);
}

}  // namespace jebena
