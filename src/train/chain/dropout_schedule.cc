#include "train/chain/dropout_schedule.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace jebena {

DropoutSchedule::DropoutSchedule(const std::string& text) {
  for (const std::string& word : SplitWords(text)) {
    curves_.push_back(InContext("the dropout schedule " + Excerpt(word), [&] { return Curve::Parse(word); }));
  }
}

DropoutSchedule::Curve DropoutSchedule::Curve::Parse(const std::string& text) {
  const std::vector<std::string> sides = Split(text, "="), items = Split(sides.back(), ",");
  Curve curve{sides.size() == 2 ? sides[0] : "*", {}};
  if (sides.size() > 2 || items.size() < 2 || curve.pattern.empty() ||
      curve.pattern.find_first_of(";#'\"") != std::string::npos) {
    Fail("expected [PATTERN=]FIRST,[VALUE@SHARE,...]LAST, such as 0,0.5@0.5,0");
  }
  for (size_t i = 0; i < items.size(); ++i) {
    const bool inner = i > 0 && i + 1 < items.size();
    const size_t at = items[i].find('@');
    if (at != std::string::npos && !inner) Fail("the first and last values take no @");
    Point point{inner ? 0.5 : i > 0, jebena::Parse<double>(items[i].substr(0, at))};
    if (at != std::string::npos) point.share = jebena::Parse<double>(items[i].substr(at + 1));
    if (!(point.proportion >= 0 && point.proportion <= 1)) Fail("a proportion must be from 0 to 1");
    if (i > 0 && !(point.share >= curve.points.back().share && point.share <= 1)) {
      Fail("the shares after @ must rise from 0 to 1");
    }
    curve.points.push_back(point);
  }
  return curve;
}

double DropoutSchedule::Curve::At(double share) const {
  const auto next = std::ranges::upper_bound(points, std::max(share, 0.0), {}, &Point::share);
  if (next == points.end()) return points.back().proportion;
  const Point& last = share > 0 ? next[-1] : points[0];
  return std::lerp(last.proportion, next->proportion, (share - last.share) / (next->share - last.share));
}

std::string DropoutSchedule::EditsAt(double share) const {
  std::vector<std::string> edits;
  edits.reserve(curves_.size());
  for (const Curve& curve : curves_) {
    edits.push_back(
        fmt::format("set-dropout-proportion name={} proportion={:.6g}", curve.pattern, curve.At(share)));
  }
  return Join(edits, "; ");
}

}  // namespace jebena
