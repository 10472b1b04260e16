// One frame of the forward-backward over an acceptor, with states in the lanes. paths.cc has the rest.

constexpr hn::ScalableTag<double> kDoubles;
constexpr int kDoubleLanes = static_cast<int>(hn::MaxLanes(kDoubles));
static_assert(kStateAlignment % kDoubleLanes == 0);

// The weight of each state's k-th arc, plus the value at its other end.
HWY_INLINE auto AlongArcs(const Fan& fan, int k, int state, const double* values) {
  const hn::RebindToSigned<decltype(kDoubles)> indices;
  return hn::Add(hn::LoadU(kDoubles, &fan.log_weights(k, state)),
                 hn::GatherIndex(kDoubles, values, hn::LoadU(indices, &fan.others(k, state))));
}

// One step at a time for many states: the chain from a state's arcs to its logarithm is too long for the CPU
// to overlap with the next state's.
void LogSumOverArcs(const Fan& fan, const double* values, double* sums) {
  constexpr int kAtOnce = 128;
  double tops[kAtOnce], terms[kAtOnce];
  for (int first = 0; first < fan.others.cols(); first += kAtOnce, sums += kAtOnce) {
    const auto set = [&](double* target, const auto& value) JEBENA_BODY {
      for (int i = 0, end = std::min(kAtOnce, fan.others.cols() - first); i < end; i += kDoubleLanes)
        hn::StoreU(value(i), kDoubles, target + i);
    };
    const auto load = [](const double* source) JEBENA_BODY { return hn::LoadU(kDoubles, source); };
    set(tops, [&](int i) JEBENA_BODY { return AlongArcs(fan, 0, first + i, values); });
    for (int k = 1; k < fan.others.rows(); ++k)
      set(tops,
          [&](int i) JEBENA_BODY { return hn::Max(load(tops + i), AlongArcs(fan, k, first + i, values)); });
    set(sums, [](int) JEBENA_BODY { return hn::Zero(kDoubles); });
    for (int k = 0; k < fan.others.rows(); ++k) {
      set(terms,
          [&](int i) JEBENA_BODY { return hn::Sub(AlongArcs(fan, k, first + i, values), load(tops + i)); });
      set(sums,
          [&](int i) JEBENA_BODY { return hn::Add(load(sums + i), hn::Exp(kDoubles, load(terms + i))); });
    }
    set(sums, [&](int i) JEBENA_BODY { return hn::Add(load(tops + i), hn::Log(kDoubles, load(sums + i))); });
  }
}

void CountArcs(const Fan& fan, const double* values, const double* own, DoubleMatrixView counts) {
  for (int k = 0; k < fan.others.rows(); ++k) {
    for (int state = 0; state < fan.others.cols(); state += kDoubleLanes) {
      const auto log_share = hn::Add(AlongArcs(fan, k, state, values), hn::LoadU(kDoubles, own + state));
      double* count = &counts(k, state);
      hn::StoreU(hn::Add(hn::LoadU(kDoubles, count), hn::Exp(kDoubles, log_share)), kDoubles, count);
    }
  }
}

void ExpOfSums(const double* a, const double* b, double* result, int states) {
  for (int state = 0; state < states; state += kDoubleLanes) {
    const auto sum = hn::Add(hn::LoadU(kDoubles, a + state), hn::LoadU(kDoubles, b + state));
    hn::StoreU(hn::Exp(kDoubles, sum), kDoubles, result + state);
  }
}
