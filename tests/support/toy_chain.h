// A chain task small enough for unit tests: each of four pdfs lasts a few frames, and shows in the features.
#pragma once

#include "chain/example.h"
#include "support/support.h"

namespace jebena {

constexpr int kToyPdfs = 4;

inline Fst ToyDenominator() {
  Fst den;
  den.start = 0;
  den.states.resize(kToyPdfs);
  for (int from = 0; from < kToyPdfs; ++from) {
    den.states[from].final_cost = 0;
    for (int to = 0; to < kToyPdfs; ++to)
      den.AddArc(from, {to + 1, to + 1, -std::log(from == to ? 0.7F : 0.1F), to});
  }
  return den;
}

// Six features, with six frames of context. At every fifth frame the numerator allows a second pdf.
inline ChainExample ToyMinibatch(int sequences, int frames, Random random) {
  constexpr int kContext = 6;
  ChainOutput output{.name = "output", .indexes = {}, .supervision = {}, .deriv_weights = {}};
  Supervision& supervision = output.supervision;
  supervision.num_sequences = sequences;
  supervision.frames_per_sequence = frames;
  supervision.label_dim = kToyPdfs;
  supervision.fst.start = supervision.fst.AddState();
  std::vector<Index> indexes;
  Matrix features = GaussianMatrix(sequences * (3 * frames + 2 * kContext), 6, random);
  for (int n = 0; n < sequences; ++n) {
    std::vector<int> pdfs(frames);
    for (int f = 0; f < frames; ++f) {
      pdfs[f] = f % 3 == 0 ? random.Below(kToyPdfs) : pdfs[f - 1];
      const int to = supervision.fst.AddState(), other = (pdfs[f] + 1) % kToyPdfs;
      supervision.fst.AddArc(to - 1, {pdfs[f] + 1, pdfs[f] + 1, 1, to});
      if (f % 5 == 4) supervision.fst.AddArc(to - 1, {other + 1, other + 1, 2, to});
    }
    for (int t = -kContext; t < 3 * frames + kContext; ++t) {
      features(static_cast<int>(indexes.size()), pdfs[std::clamp((t + 1) / 3, 0, frames - 1)]) += 2;
      indexes.push_back({n, t, 0});
    }
  }
  supervision.fst.states.back().final_cost = 0;
  for (int row = 0; row < frames * sequences; ++row)
    output.indexes.push_back({row % sequences, row / sequences * 3, 0});
  ChainExample example{{{"input", indexes, features}}, {output}};
  example.Check();
  return example;
}

}  // namespace jebena
