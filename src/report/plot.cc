#include "report/plot.h"

#include <algorithm>

namespace jebena {
namespace {

constexpr double kPlotWidth = 340, kPlotHeight = 220;

struct Axis {
  void Include(double value) { low = std::min(low, value), high = std::max(high, value); }
  double Place(double value) const {
    const double share =
        logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
    return from + share * (to - from);
  }

  double from, to;  // In the picture.
  double low = INFINITY, high = -INFINITY;
  bool logarithmic = false;
};

// Averages neighbours, down to about a point for each pixel.
std::vector<Curve::Point> Thinned(std::vector<Curve::Point> points) {
  constexpr double kBeyondAnyCurve = 1e100;
  std::erase_if(points, [](const Curve::Point& point) { return !(std::abs(point.value) < kBeyondAnyCurve); });
  const size_t group = 1 + points.size() / static_cast<size_t>(kPlotWidth);
  std::vector<Curve::Point> thinned;
  for (size_t first = 0; first < points.size(); first += group) {
    const size_t count = std::min(group, points.size() - first);
    Curve::Point& mean = thinned.emplace_back(Curve::Point{0, 0});
    for (size_t i = first; i < first + count; ++i)
      mean = {mean.step + points[i].step / count, mean.value + points[i].value / count};
  }
  return thinned;
}

Html Grid(const Axis& x, const Axis& y, const std::string& step_name) {
  Html grid;
  for (const double tick : TicksOf(y.low, y.high, y.logarithmic)) {
    grid += Html(
        R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{4:.1f}" text-anchor="end">{5:g}</text>)",
        x.from, y.Place(tick), x.to, x.from - 5, y.Place(tick) + 4, tick);
  }
  for (const double tick : TicksOf(x.low, x.high, false)) {
    if (tick != std::round(tick)) continue;
    grid +=
        Html(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{:g}</text>)", x.Place(tick), y.from + 15, tick);
  }
  return grid +=
         Html(R"(<path class="axis" d="M{} {}H{}"/><text x="{}" y="{}" text-anchor="middle">{}</text>)",
              x.from, y.from, x.to, (x.from + x.to) / 2, y.from + 30, step_name);
}

Html Line(const Curve& curve, int number, const Axis& x, const Axis& y) {
  constexpr size_t kMostDots = 30;
  Html places, dots;
  for (const Curve::Point& point : curve.points) {
    places += Html("{:.1f},{:.1f} ", x.Place(point.step), y.Place(point.value));
    if (curve.points.size() > kMostDots) continue;
    dots += Html(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5"><title>{:.4g} at {:g}</title></circle>)",
                 x.Place(point.step), y.Place(point.value), point.value, point.step);
  }
  return Html(R"(<g class="c{}"><polyline points="{}"/>{}</g>)", number, places, dots);
}

}  // namespace

std::vector<double> TicksOf(double low, double high, bool logarithmic) {
  constexpr int kMostTicks = 6;
  std::vector<double> ticks;
  if (logarithmic) {
    const int first = static_cast<int>(std::floor(std::log10(low)));
    const int decades = static_cast<int>(std::ceil(std::log10(high))) - first;
    for (int decade = 0; decade <= decades; decade += 1 + decades / (kMostTicks + 1)) {
      for (const double factor : {1, 2, 5}) {
        const double tick = factor * std::pow(10.0, first + decade);
        if (tick >= low && tick <= high && (factor == 1 || high < 300 * low)) ticks.push_back(tick);
      }
    }
    return ticks;
  }
  const double least_step = (high - low) / kMostTicks,
               unit = std::pow(10.0, std::floor(std::log10(least_step)));
  const double step = unit * (least_step <= unit       ? 1
                              : least_step <= 2 * unit ? 2
                              : least_step <= 5 * unit ? 5
                                                       : 10);
  for (int i = 0; i <= kMostTicks; ++i) {
    const double tick = (std::ceil(low / step) + i) * step;
    if (tick <= high + 1e-9 * step) ticks.push_back(tick);
  }
  return ticks;
}

Html Plot(const std::string& title, const std::string& step_name, std::vector<Curve> curves,
          bool may_take_logs) {
  Axis x{52, kPlotWidth - 14, 0, 1}, y{kPlotHeight - 36, 8};
  for (Curve& curve : curves) {
    curve.points = Thinned(std::move(curve.points));
    for (const Curve::Point& point : curve.points) x.Include(point.step), y.Include(point.value);
  }
  if (y.low > y.high) return {};
  y.logarithmic = may_take_logs && y.low > 0 && y.high > 10 * y.low;
  if (!y.logarithmic) y.Include(0);
  if (y.low == y.high) y.Include(1);

  Html lines, legend;
  for (int n = 0; n < std::ssize(curves); ++n) {
    if (curves[n].points.empty()) continue;
    lines += Line(curves[n], n % 5, x, y);
    if (curves.size() > 1) legend += Html(R"( <span class="key c{}">{}</span>)", n % 5, curves[n].name);
  }
  return Html(R"(<figure><figcaption><b>{0}</b>{1}</figcaption>)"
              R"(<svg viewBox="0 0 {2} {3}" role="img" aria-label="{0}">{4}{5}</svg></figure>)",
              title, legend, kPlotWidth, kPlotHeight, Grid(x, y, step_name), lines);
}

}  // namespace jebena
