// Dropout and SpecAugment, Kaldi's and our own.
#include <cmath>

#include "layers/component.h"
#include "layers/fields.h"

namespace jebena {
namespace {

// Regions may wrap around, so that every column is as likely to be in one.
void ZeroColumnRegions(float largest_share, int most_regions, Random draws, std::span<float> mask) {
  std::ranges::fill(mask, 1);
  int left = draws.Between(0, static_cast<int>(std::lround(largest_share * static_cast<float>(mask.size()))));
  for (int regions = draws.Between(1, most_regions); regions > 0 && left > 0; --regions) {
    const int width = regions == 1 ? left : draws.Between(0, left), first = draws.Below(mask.size());
    for (int i = first; i < first + width; ++i) mask[i % mask.size()] = 0;
    left -= width;
  }
}

// With a positive specaugment-max-proportion, it is SpecAugment's frequency mask instead.
Tensor ApplyGeneralDropout(Component& c, const Scope&, const Tensor& x) {
  const Settings& s = c.settings;
  const double p = s.Float("dropout-proportion");
  const float zeroed = s.Float("specaugment-max-proportion");
  const int regions = s.Int("specaugment-max-regions");
  if (regions > x.cols()) Fail("SpecAugment's regions must be from 1 to the dimension");
  if (s.Flag("test-mode") || (p == 0 && zeroed == 0)) return x;
  if (zeroed > 0)
    return MaskColumns(
        x, [=](Random draws, std::span<float> mask) { ZeroColumnRegions(zeroed, regions, draws, mask); });
  return MaskColumns(x, [p, continuous = s.Flag("continuous")](Random draws, std::span<float> mask) {
    for (float& factor : mask) {
      const double u = draws.Uniform();
      factor = static_cast<float>(continuous ? 1 - 2 * p + 4 * p * u : u < p ? 0 : 1 / (1 - p));
    }
  });
}

void ZeroRows(std::span<const int> rows, MatrixView mask) {
  for (const int row : rows) std::ranges::fill(mask.Row(row), 0);
}

// Zeroed and kept runs alternate, with mean lengths in the ratio of their shares.
Tensor ApplyTimeMask(Component& c, const Scope&, const Tensor& x) {
  const double share = c.settings.Float("zeroed-proportion");
  const int longest = c.settings.Int("time-mask-max-frames");
  if (c.settings.Flag("test-mode") || share == 0) return x;
  const int longest_kept =
      static_cast<int>(std::clamp(std::round((longest + 1) * (1 - share) / share - 1), 1.0, 1e9));
  return MaskFrames(x, [=](Random draws, std::span<const int> rows, MatrixView mask) {
    for (bool zeroed = draws.Uniform() < share; !rows.empty(); zeroed = !zeroed) {
      const size_t run = std::min<size_t>(draws.Between(1, zeroed ? longest : longest_kept), rows.size());
      if (zeroed) ZeroRows(rows.first(run), mask);
      rows = rows.subspan(run);
    }
  });
}

// So many bands of columns and of frames, each of a random width up to its limit, are zeroed. time-share is a
// second limit, as a share of the sequence.
Tensor ApplyBandMask(Component& c, const Scope&, const Tensor& x) {
  if (c.settings.Int("frequency-width") > x.cols()) Fail("its frequency-width is more than its dimension");
  return MaskFrames(x, [s = c.settings](Random draws, std::span<const int> rows, MatrixView mask) {
    for (int band = 0; band < s.Int("frequency-masks"); ++band) {
      const int width = draws.Between(0, s.Int("frequency-width")),
                first = draws.Between(0, mask.cols() - width);
      for (const int row : rows) std::fill_n(&mask(row, first), width, 0);
    }
    const int frames = static_cast<int>(rows.size());
    const int widest =
        std::min(s.Int("time-width"), static_cast<int>(s.Float("time-share") * static_cast<float>(frames)));
    for (int band = 0; band < s.Int("time-masks"); ++band) {
      const int width = draws.Between(0, widest);
      ZeroRows(rows.subspan(draws.Between(0, frames - width), width), mask);
    }
  });
}

// It leaves what it keeps as it is, and so scales its input down when it drops nothing.
Tensor ApplyKaldiDropout(Component& c, const Scope&, const Tensor& x) {
  const float p = c.settings.Float("dropout-proportion");
  if (c.settings.Flag("test-mode") || p == 0) return (1 - p) * x;
  if (!c.settings.Flag("dropout-per-frame")) return (1 - p) * Dropout(x, p);
  return (1 - p) * MaskFrames(x, [p](Random draws, std::span<const int> rows, MatrixView mask) {
           for (const int row : rows) std::ranges::fill(mask.Row(row), draws.Uniform() < p ? 0 : 1 / (1 - p));
         });
}

}  // namespace

ComponentType DropoutComponent() {
  const auto transfer = [](Component& c, Fields& fields) {
    fields.Always("<Dim>", c.settings.At<int>("dim"));
    fields.Always("<DropoutProportion>", c.settings.At<float>("dropout-proportion"));
    fields.Newer("<DropoutPerFrame>", c.settings.At<bool>("dropout-per-frame"));
    fields.Newer("<TestMode>", c.settings.At<bool>("test-mode"));
  };
  const auto describe = [](const Component& c) {
    return fmt::format(", dropout-proportion={:g}, dropout-per-frame={}",
                       c.settings.Float("dropout-proportion"), c.settings.Flag("dropout-per-frame"));
  };
  return {.settings = {Setting::Dim("dim"),
                       Setting::Proportion("dropout-proportion", 0.5F),
                       {"dropout-per-frame", false},
                       {"test-mode", false}},
          .apply = ApplyKaldiDropout,
          .kaldi = {nullptr, transfer, describe}};
}

// A sequence has one mask for all its frames. Continuous factors are uniform in [1 - 2p, 1 + 2p].
ComponentType GeneralDropoutComponent() {
  const auto init = [](Component& c, ConfigLine& line, Random) {
    line.AllowOnly("block-dim", c.InputDim());
    line.AllowOnly("time-period", 0);
  };
  const auto transfer = [](Component& c, Fields& fields) {
    Settings& s = c.settings;
    fields.Always("<Dim>", s.At<int>("dim"));
    fields.Fixed("<BlockDim>", c.InputDim(), true);
    fields.Fixed("<TimePeriod>", 0, true);
    fields.Always("<DropoutProportion>", s.At<float>("dropout-proportion"));
    fields.Unless("<SpecAugmentMaxProportion>", s.At<float>("specaugment-max-proportion"), 0);
    fields.Unless("<SpecAugmentMaxRegions>", s.At<int>("specaugment-max-regions"), 1);
    fields.Flag("<TestMode>", s.At<bool>("test-mode"));
    fields.Flag("<Continuous>", s.At<bool>("continuous"));
  };
  const auto describe = [](const Component& c) {
    return fmt::format(", dropout-proportion={:g}, continuous={}", c.settings.Float("dropout-proportion"),
                       c.settings.Flag("continuous"));
  };
  return {.settings = {Setting::Dim("dim"),
                       Setting::Proportion("dropout-proportion", 0.5F),
                       {"continuous", false},
                       {"test-mode", false},
                       Setting::Share("specaugment-max-proportion", 0),
                       Setting::Int("specaugment-max-regions", 1, 1)},
          .apply = ApplyGeneralDropout,
          .kaldi = {init, transfer, describe}};
}

ComponentType SpecAugmentTimeMaskComponent() {
  const auto transfer = [](Component& c, Fields& fields) {
    fields.Always("<Dim>", c.settings.At<int>("dim"));
    fields.Always("<ZeroedProportion>", c.settings.At<float>("zeroed-proportion"));
    fields.Always("<TimeMaskMaxFrames>", c.settings.At<int>("time-mask-max-frames"));
    fields.Flag("<TestMode>", c.settings.At<bool>("test-mode"));
  };
  const auto describe = [](const Component& c) {
    return fmt::format(", zeroed-proportion={:g}, time-mask-max-frames={}",
                       c.settings.Float("zeroed-proportion"), c.settings.Int("time-mask-max-frames"));
  };
  return {.settings = {Setting::Dim("dim"),
                       Setting::Proportion("zeroed-proportion", 0.25F),
                       Setting::Int("time-mask-max-frames", 10, 1, kLargestTimeOffset),
                       {"test-mode", false}},
          .apply = ApplyTimeMask,
          .kaldi = {nullptr, transfer, describe}};
}

ComponentType ElementDropoutComponent() {
  return {{Setting::Dim("dim"), Setting::Proportion("dropout-proportion", 0)},
          [](Component& c, const Scope&, const Tensor& x) {
            return Dropout(x, c.settings.Float("dropout-proportion"));
          }};
}

// SpecAugment as published (Park et al., 2019).
ComponentType BandMaskComponent() {
  constexpr int kMostMasks = 1 << 12;
  return {.settings = {Setting::Dim("dim"), Setting::Int("frequency-width", 0, 0),
                       Setting::Int("frequency-masks", 0, 0, kMostMasks), Setting::Int("time-width", 0, 0),
                       Setting::Share("time-share", 1), Setting::Int("time-masks", 0, 0, kMostMasks)},
          .apply = ApplyBandMask,
          .layer_kind = "band-mask-layer"};
}

}  // namespace jebena
