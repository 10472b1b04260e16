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

void LogSumOverArcs(const Fan& fan, const double* values, double* sums) {
  for (int state = 0; state < fan.others.cols(); state += kDoubleLanes) {
    auto top = AlongArcs(fan, 0, state, values), sum = hn::Zero(kDoubles);
    for (int k = 1; k < fan.others.rows(); ++k) top = hn::Max(top, AlongArcs(fan, k, state, values));
    for (int k = 0; k < fan.others.rows(); ++k)
      sum = hn::Add(sum, hn::Exp(kDoubles, hn::Sub(AlongArcs(fan, k, state, values), top)));
    hn::StoreU(hn::Add(top, hn::Log(kDoubles, sum)), kDoubles, sums + state);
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
