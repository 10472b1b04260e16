#include "chain/supervision.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "wfst/fst_io.h"
#include "wfst/structure.h"

namespace jebena {
namespace {

void CheckPdfAcceptor(const Fst& fst, int label_dim) {
  if (fst.start == kNoState) Fail("the supervision is empty");
  for (const Fst::State& state : fst.states) {
    for (const Arc& arc : state.arcs) {
      if (arc.input < 1 || arc.input > label_dim || arc.output != arc.input) {
        Fail("the supervision has labels {}:{}, where equal ones from 1 to {} are needed", arc.input,
             arc.output, label_dim);
      }
      if (!std::isfinite(arc.cost)) Fail("the supervision has an arc of cost {}", arc.cost);
    }
  }
}

// Until they are normalised, Kaldi's chunks begin with an epsilon arc to each state of their first frame.
void FoldInitialEpsilons(Fst& fst) {
  if (fst.start == kNoState) return;
  const std::vector<Arc>& entries = fst.states[fst.start].arcs;
  if (!std::ranges::all_of(entries, [](const Arc& arc) { return arc.input == kEpsilon; })) return;
  std::vector<Arc> folded;
  for (const Arc& entry : entries) {
    for (const Arc& arc : fst.states[entry.next].arcs) {
      folded.push_back({arc.input, arc.output, entry.cost + arc.cost, arc.next});
    }
  }
  fst.states[fst.start].arcs = std::move(folded);
  Connect(fst);
}

// `whole` ends in one final state, which becomes the start of `part`; the final states of `part` become one.
void AppendSequence(const Fst& part, Fst& whole) {
  const int offset = whole.num_states() - 1;
  const int inner = std::ranges::find_if(part.states, &Fst::State::is_final) - part.states.begin();
  whole.states.pop_back();
  for (int s = 0; s < inner; ++s) {
    for (Arc& arc : whole.states.emplace_back(part.states[s]).arcs) {
      if (arc.next >= inner) arc.cost += part.states[arc.next].final_cost;
      arc.next = offset + std::min(arc.next, inner);
    }
  }
  whole.states.push_back({{}, 0});
}

}  // namespace

std::vector<int> StateFrames(const Fst& fst) {
  if (fst.start != 0) Fail("the supervision does not start at state 0");
  std::vector<int> frames(fst.num_states(), -1);
  frames[0] = 0;
  for (int s = 0; s < fst.num_states(); ++s) {
    if (s > 0 && frames[s] < frames[s - 1]) Fail("the supervision's states are not in order of time");
    for (const Arc& arc : fst.states[s].arcs) {
      if (frames[arc.next] < 0) frames[arc.next] = frames[s] + 1;
      if (frames[arc.next] != frames[s] + 1) Fail("the supervision has paths of different lengths");
    }
  }
  for (int s = 0; s < fst.num_states(); ++s) {
    if (fst.states[s].is_final() != (frames[s] == frames.back())) {
      Fail("the supervision's final states are not those of its last frame");
    }
  }
  return frames;
}

void SortBreadthFirst(Fst& fst) {
  std::vector<int> number(fst.num_states(), kNoState), order = {fst.start};
  number[fst.start] = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    for (const Arc& arc : fst.states[order[i]].arcs) {
      if (number[arc.next] != kNoState) continue;
      number[arc.next] = order.size();
      order.push_back(arc.next);
    }
  }
  Renumber(fst, number);
}

void Supervision::Check() const {
  if (!std::isfinite(weight)) Fail("the supervision's weight is {}", weight);
  if (num_sequences < 1 || frames_per_sequence < 1 || num_sequences > (1 << 30) / frames_per_sequence) {
    Fail("the supervision claims {} sequences of {} frames", num_sequences, frames_per_sequence);
  }
  if (is_end_to_end()) {
    if (e2e_fsts.size() != num_sequences) Fail("{} graphs for {} sequences", e2e_fsts.size(), num_sequences);
    for (const Fst& graph : e2e_fsts) CheckPdfAcceptor(graph, label_dim);
  } else {
    CheckPdfAcceptor(fst, label_dim);
    const int length = StateFrames(fst).back();
    if (length != num_frames()) Fail("the supervision's paths have {} frames, not {}", length, num_frames());
  }
  for (const int pdf : alignment_pdfs) {
    if (pdf < 0 || pdf >= label_dim) Fail("the alignment has pdf {}, of {}", pdf, label_dim);
  }
}

Supervision Supervision::Read(Reader& in) {
  Supervision supervision;
  in.Expect("<Supervision>");
  in.Expect("<Weight>");
  supervision.weight = in.Float();
  in.Expect("<NumSequences>");
  supervision.num_sequences = in.Count();
  in.Expect("<FramesPerSeq>");
  supervision.frames_per_sequence = in.Count();
  in.Expect("<LabelDim>");
  supervision.label_dim = in.Count();
  in.Expect("<End2End>");
  if (in.Bool()) {
    in.Expect("<Fsts>");
    for (int n = 0; n < supervision.num_sequences; ++n) supervision.e2e_fsts.push_back(ReadEmbeddedFst(in));
    in.Expect("</Fsts>");
  } else {
    supervision.fst = ReadEmbeddedFst(in);
    FoldInitialEpsilons(supervision.fst);
  }
  if (in.Accept("<AlignmentPdfs>")) supervision.alignment_pdfs = in.IntList();
  in.Expect("</Supervision>");
  supervision.Check();
  return supervision;
}

void Supervision::Write(Writer& out) const {
  out.Token("<Supervision>").Token("<Weight>").Float(weight).Token("<NumSequences>").Int(num_sequences);
  out.Token("<FramesPerSeq>").Int(frames_per_sequence).Token("<LabelDim>").Int(label_dim);
  out.Token("<End2End>").Bool(is_end_to_end());
  if (is_end_to_end()) {
    out.Token("<Fsts>");
    for (const Fst& graph : e2e_fsts) WriteEmbeddedFst(out, graph, FstLayout::kCompactAcceptor);
    out.Token("</Fsts>");
  } else {
    WriteEmbeddedFst(out, fst, FstLayout::kCompactAcceptor);
  }
  if (!alignment_pdfs.empty()) out.Token("<AlignmentPdfs>").IntList(alignment_pdfs);
  out.Token("</Supervision>");
}

Supervision MergeSupervisions(std::span<const Supervision* const> parts) {
  const Supervision& first = *parts[0];
  Supervision merged{first.weight, 0, first.frames_per_sequence, first.label_dim, {}, {}, {}};
  if (!first.is_end_to_end()) merged.fst.start = merged.fst.AddState();
  for (const Supervision* part : parts) {
    JEBENA_CHECK(part->weight == first.weight && part->frames_per_sequence == first.frames_per_sequence &&
                 part->label_dim == first.label_dim && part->is_end_to_end() == first.is_end_to_end());
    merged.num_sequences += part->num_sequences;
    if (part->is_end_to_end()) {
      merged.e2e_fsts.insert(merged.e2e_fsts.end(), part->e2e_fsts.begin(), part->e2e_fsts.end());
    } else {
      AppendSequence(part->fst, merged.fst);
    }
  }
  return merged;
}

}  // namespace jebena
