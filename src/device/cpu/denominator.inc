// The forward-backward pass of the denominator, in probability space, with one sequence in each lane.
//
// With x(t, pdf) = exp(score), arc probabilities p and the leak folded into a' and b:
//
//   a(0, i) = start(i)                      z(t) = sum_i a(t, i)
//   a'(t, i) = a(t, i) / z(t) + leak start(i)
//   a(t + 1, j) = sum over arcs i -> j of a'(t, i) p x(t, pdf)
//   log probability = sum_t log z(t) + log sum_i a'(T, i)
//
//   b'(T, i) = 1 / sum_i a'(T, i)
//   b(t, i) = (b'(t, i) + leak sum_j start(j) b'(t, j)) / z(t)
//   b'(t, i) = sum over arcs i -> j of p x(t, pdf) b(t + 1, j)
//
// and an arc's posterior at time t is a'(t, i) p x(t, pdf) b(t + 1, j).

// An array of vectors.
struct Lanes {
  HWY_INLINE Vec operator[](size_t i) const { return LoadLanes(data + i * kLanes); }
  HWY_INLINE void Set(size_t i, Vec value) const { StoreLanes(value, data + i * kLanes); }
  HWY_INLINE Lanes From(size_t i) const { return {data + i * kLanes}; }

  float* data;
};

// Keeps the strided side of a transposition within the first-level cache.
constexpr int kPdfsAtOnce = 128;

HWY_NOINLINE void LoadLikelihoods(const DenominatorGroup& group, int frame, Lanes x) {
  const int pdfs = group.graph->num_pdfs;
  for (int first = 0; first < pdfs; first += kPdfsAtOnce) {
    const int end = std::min(pdfs, first + kPdfsAtOnce);
    for (int pdf = first; group.sequences < kLanes && pdf < end; ++pdf) x.Set(pdf, Splat(0));
    AddTransposed(group.scores.Rows(frame * group.row_step, group.sequences).Cols(first, end - first), 0,
                  {x.From(first).data, end - first, group.sequences, kLanes});
    for (int pdf = first; pdf < end; ++pdf) {
      x.Set(pdf, hn::Exp(kWide, hn::Clamp(x[pdf], Splat(-kScoreLimit), Splat(kScoreLimit))));
    }
  }
}

// `occupancy` lacks the factor x, which is the same for all arcs of a pdf. It is left zeroed.
HWY_NOINLINE void AddPosteriors(const DenominatorGroup& group, int frame, Lanes x, Lanes occupancy) {
  const int pdfs = group.graph->num_pdfs;
  for (int first = 0; first < pdfs; first += kPdfsAtOnce) {
    const int end = std::min(pdfs, first + kPdfsAtOnce);
    for (int pdf = first; pdf < end; ++pdf) {
      occupancy.Set(pdf, hn::Mul(hn::Mul(occupancy[pdf], x[pdf]), Splat(group.scale)));
    }
    AddTransposed({occupancy.From(first).data, end - first, group.sequences, kLanes}, 1,
                  group.gradient.Rows(frame * group.row_step, group.sequences).Cols(first, end - first));
    for (int pdf = first; pdf < end; ++pdf) occupancy.Set(pdf, Splat(0));
  }
}

// Turns a into a', and returns the sum of a'.
HWY_INLINE Vec RescaleAndLeak(const DenominatorGroup& group, Vec z, Lanes a) {
  const Vec inverse = hn::Div(Splat(1), z);
  const float* start = group.graph->start.data();
  Vec sum = Splat(0);
  for (int i = 0, states = group.graph->num_states(); i < states; ++i) {
    const Vec value = hn::MulAdd(a[i], inverse, Splat(group.leak * start[i]));
    a.Set(i, value);
    sum = hn::Add(sum, value);
  }
  return sum;
}

// Returns z(t + 1).
HWY_NOINLINE Vec AdvanceForward(const DenominatorGraph& graph, Lanes a, Lanes x, Lanes next) {
  const DenominatorGraph::Arc* arcs = graph.incoming.arcs.data();
  const int* first = graph.incoming.first.data();
  Vec z = Splat(0);
  for (int j = 0, states = graph.num_states(); j < states; ++j) {
    Vec sum = Splat(0);
    for (const auto *arc = arcs + first[j], *end = arcs + first[j + 1]; arc != end; ++arc) {
      sum = hn::MulAdd(hn::Mul(x[arc->pdf], Splat(arc->probability)), a[arc->other_state], sum);
    }
    next.Set(j, sum);
    z = hn::Add(z, sum);
  }
  return z;
}

// Writes b'(t) from b(t + 1). The arcs read x at random, so that of the frame before is fetched in order.
HWY_NOINLINE void AdvanceBackward(const DenominatorGraph& graph, Lanes a, Lanes x, Lanes next_x, Lanes later,
                                  Lanes b, Lanes occupancy) {
  const DenominatorGraph::Arc* arcs = graph.outgoing.arcs.data();
  const int* first = graph.outgoing.first.data();
  for (int i = 0, states = graph.num_states(); i < states; ++i) {
    const Vec here = a[i];
    if (i < graph.num_pdfs) __builtin_prefetch(next_x.From(i).data, 0, 2);
    Vec sum = Splat(0);
    for (const auto *arc = arcs + first[i], *end = arcs + first[i + 1]; arc != end; ++arc) {
      const int pdf = arc->pdf;
      const Vec onward = hn::Mul(later[arc->other_state], Splat(arc->probability));
      sum = hn::MulAdd(onward, x[pdf], sum);
      occupancy.Set(pdf, hn::MulAdd(onward, here, occupancy[pdf]));
    }
    b.Set(i, sum);
  }
}

// Turns b' into b.
HWY_INLINE void LeakBackward(const DenominatorGroup& group, Vec z, Lanes b) {
  const int states = group.graph->num_states();
  Vec leaked = Splat(0);
  for (int i = 0; i < states; ++i) leaked = hn::MulAdd(b[i], Splat(group.graph->start[i]), leaked);
  leaked = hn::Mul(leaked, Splat(group.leak));
  const Vec inverse = hn::Div(Splat(1), z);
  for (int i = 0; i < states; ++i) b.Set(i, hn::Mul(hn::Add(b[i], leaked), inverse));
}

void Denominator(const DenominatorGroup& group) {
  const DenominatorGraph& graph = *group.graph;
  const size_t states = graph.num_states(), pdfs = graph.num_pdfs;
  const int frames = group.frames;
  const Lanes a{group.workspace};
  Lanes b = a.From((frames + 1) * states), later = b.From(states);
  const Lanes x = later.From(states), occupancy = x.From(frames * pdfs), z = occupancy.From(pdfs);

  float start_sum = 0;
  for (size_t i = 0; i < states; ++i) {
    a.Set(i, Splat(graph.start[i]));
    start_sum += graph.start[i];
  }
  z.Set(0, Splat(start_sum));
  for (int t = 0; t < frames; ++t) {
    RescaleAndLeak(group, z[t], a.From(t * states));
    LoadLikelihoods(group, t, x.From(t * pdfs));
    z.Set(t + 1, AdvanceForward(graph, a.From(t * states), x.From(t * pdfs), a.From((t + 1) * states)));
  }
  float total[kLanes];
  StoreLanes(RescaleAndLeak(group, z[frames], a.From(frames * states)), total);
  for (int lane = 0; lane < group.sequences; ++lane) {
    double sum = std::log(double{total[lane]});
    for (int t = 0; t <= frames; ++t) sum += std::log(double{z.data[t * kLanes + lane]});
    group.log_probabilities[lane] = sum;
  }
  if (group.gradient.empty()) return;

  for (size_t i = 0; i < states; ++i) later.Set(i, hn::Div(Splat(1), LoadLanes(total)));
  for (size_t pdf = 0; pdf < pdfs; ++pdf) occupancy.Set(pdf, Splat(0));
  for (int t = frames - 1; t >= 0; --t) {
    LeakBackward(group, z[t + 1], later);
    AdvanceBackward(graph, a.From(t * states), x.From(t * pdfs), x.From(std::max(t - 1, 0) * pdfs), later, b,
                    occupancy);
    AddPosteriors(group, t, x.From(t * pdfs), occupancy);
    std::swap(b, later);
  }
}
