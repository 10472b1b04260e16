#include "letters/augmentation_spec.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

using Spec = AugmentationSpec;

struct Key {
  std::string name, default_value;
  double least, most;
};

struct KindRules {
  std::string name;
  Spec::Kind kind;
  std::vector<Spec::Domain> domains;  // The default first.
  std::vector<Key> keys;
};

const std::vector<KindRules>& Kinds() {
  using enum Spec::Domain;
  constexpr double kLarge = 1e6;
  static const std::vector<KindRules> kinds = {
      {"overlay", Spec::kOverlay, {kSignal}, {{"snr", "3", -100, 200}, {"layers", "1", 0, 100}}},
      {"reverb", Spec::kReverb, {kSignal}, {{"delay", "20", 0, 1e4}, {"decay", "10", 0, 200}}},
      {"resample", Spec::kResample, {kSignal}, {{"rate", "8000", 100, kLarge}}},
      {"volume", Spec::kVolume, {kSignal}, {{"dbfs", "3.0103", -200, 100}}},
      {"pitch", Spec::kPitch, {kSpectrogram}, {{"pitch", "1.075~0.125", 0.1, 10}}},
      {"tempo",
       Spec::kTempo,
       {kSpectrogram, kFeatures},
       {{"factor", "1.1~0.1", 0.1, 10}, {"max_time", "-1", -1, kLarge}}},
      {"frequency_mask",
       Spec::kFrequencyMask,
       {kSpectrogram, kFeatures},
       {{"n", "3", -1e3, 1e3}, {"size", "2", -kLarge, kLarge}}},
      {"time_mask",
       Spec::kTimeMask,
       {kSpectrogram, kSignal, kFeatures},
       {{"n", "3", -1e3, 1e3}, {"size", "10", -kLarge, kLarge}}},
      {"dropout", Spec::kDropout, {kSpectrogram, kSignal, kFeatures}, {{"rate", "0.05", 0, 1}}},
      {"add", Spec::kAdd, {kFeatures, kSignal, kSpectrogram}, {{"stddev", "5", -kLarge, kLarge}}},
      {"multiply", Spec::kMultiply, {kFeatures, kSignal, kSpectrogram}, {{"stddev", "5", -kLarge, kLarge}}},
      {"slant", Spec::kSlant, {kImage}, {{"shear", "0~0.3", -3, 3}}},
      {"stretch", Spec::kStretch, {kImage}, {{"factor", "1~0.15", 0.1, 10}}},
      {"zoom", Spec::kZoom, {kImage}, {{"factor", "1~0.1", 0.1, 10}, {"shift", "0~0.05", -1, 1}}},
      {"contrast", Spec::kContrast, {kImage}, {{"factor", "1~0.3", 0, 10}}},
  };
  return kinds;
}

const KindRules& FindKind(const std::string& name, bool of_images) {
  std::vector<std::string> known;
  for (const KindRules& rules : Kinds()) {
    const bool for_images = rules.domains[0] == Spec::kImage;
    if (for_images != of_images && std::ranges::count(rules.domains, Spec::kFeatures) == 0) continue;
    if (rules.name == name) return rules;
    known.push_back(rules.name);
  }
  Fail("the augmentation {} is not supported{}; these are: {}", Excerpt(name), of_images ? " for images" : "",
       Join(known, ", "));
}

Spec::Domain FindDomain(const KindRules& rules, const std::string& name) {
  constexpr const char* kNames[] = {"signal", "spectrogram", "features", "image"};
  std::vector<std::string> known;
  for (const Spec::Domain domain : rules.domains) {
    if (known.emplace_back(kNames[domain]) == name) return domain;
  }
  Fail("the domain must be {}, not {}", Join(known, " or "), Excerpt(name));
}

Spec ParseOne(const KindRules& rules, std::string_view settings) {
  std::map<std::string, std::string> given;
  for (const std::string& setting : Split(Trim(settings), ",")) {
    const size_t equals = setting.find('=');
    if (equals == setting.npos) Fail("expected key=value, found {}", Excerpt(setting));
    const std::string key(Trim(setting.substr(0, equals)));
    if (!given.emplace(key, Trim(setting.substr(equals + 1))).second) Fail("{} is given twice", Excerpt(key));
  }
  std::vector<std::string> known;
  const auto take = [&](const std::string& key, const std::string& otherwise) {
    const auto entry = given.extract(known.emplace_back(key));
    return entry ? entry.mapped() : otherwise;
  };

  Spec spec{rules.kind, rules.domains[0], "", {}};
  std::vector<Key> keys = rules.keys;
  keys.push_back({"p", "1", 0, 1});
  for (const Key& key : keys) {
    const std::string text = take(key.name, key.default_value);
    const ValueRange range = spec.values[key.name] =
        InContext(key.name, [&] { return ValueRange::Parse(text); });
    constexpr double kRounding = 1e-9;
    if (!(range.Least() >= key.least - kRounding && range.Most() <= key.most + kRounding)) {
      Fail("{}={} must stay within {} and {}", key.name, text, key.least, key.most);
    }
  }
  if (const std::string domain = take("domain", ""); !domain.empty()) spec.domain = FindDomain(rules, domain);
  if (spec.kind == Spec::kOverlay) spec.source = take("source", "");
  if (!given.empty())
    Fail("there is no key {}; the keys are {}", Excerpt(given.begin()->first), Join(known, ", "));
  if (spec.kind == Spec::kOverlay && spec.source.empty())
    Fail("source= must name a CSV file or data directory of noises");
  return spec;
}

}  // namespace

ValueRange ValueRange::Parse(const std::string& text) {
  const size_t tilde = text.find('~');
  const std::string centre = text.substr(0, tilde);
  const size_t colon = centre.find(':');
  const auto number = [&](std::string_view part) {
    const std::optional<double> value = TryParse<double>(Trim(part));
    if (!value || !std::isfinite(*value)) Fail("expected v, v~r, a:b or a:b~r, found {}", Excerpt(text));
    return *value;
  };
  const double start = number(centre.substr(0, colon));
  return {start, colon == centre.npos ? start : number(centre.substr(colon + 1)),
          tilde == text.npos ? 0 : std::abs(number(text.substr(tilde + 1)))};
}

double ValueRange::Draw(Random random, double progress) const {
  return std::lerp(start, end, std::clamp(progress, 0.0, 1.0)) + radius * (2 * random.Uniform() - 1);
}

double ValueRange::Least() const { return std::min(start, end) - radius; }
double ValueRange::Most() const { return std::max(start, end) + radius; }

std::vector<AugmentationSpec> ParseAugmentations(std::string_view text, bool of_images) {
  std::vector<AugmentationSpec> specs;
  while (!(text = Trim(text)).empty()) {
    const size_t name_end = std::min(text.find_first_of("[ \t\n"), text.size());
    size_t end = name_end;
    std::string_view settings;
    if (text.substr(name_end).starts_with('[')) {
      end = text.find(']');
      if (end == text.npos || end < name_end) Fail("--augment: the [ of {} is not closed", Excerpt(text));
      settings = text.substr(name_end + 1, end++ - name_end - 1);
    }
    specs.push_back(InContext(fmt::format("--augment {}", text.substr(0, end)), [&] {
      return ParseOne(FindKind(std::string(text.substr(0, name_end)), of_images), settings);
    }));
    if (of_images) specs.back().domain = Spec::kFeatures;
    text.remove_prefix(end);
  }
  return specs;
}

}  // namespace jebena
