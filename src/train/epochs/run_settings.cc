#include "train/epochs/run_settings.h"

#include "base/log.h"
#include "base/text.h"
#include "train/checkpoint.h"

namespace jebena {
namespace {

using NamedValues = std::map<std::string, std::string>;

// Short enough to read, and still exact.
template <class Object>
std::string Describe(const Object& object) {
  Digest digest;
  Writer out = digest.writer();
  object.Write(out);
  return fmt::format("{} (checksum {:08x})", object.ToString(), digest.value());
}

std::string Describe(const Utterances& set) {
  return fmt::format("{} utterances (checksum {:016x})", set.size(), set.digest());
}

void AddModel(const LetterModel& model, RunSettings& settings) {
  settings.fixed["the alphabet"] =
      model.whisper ? "Whisper's, language " + model.whisper->language : Describe(model.alphabet);
  settings.fixed["the features"] = Describe(model.features);
  for (const Node& node : model.network.nodes)
    settings.fixed["the network's node " + node.name] = node.ToString();
  Digest weights;
  weights.writer().RawArray(model.transitions.data(), model.transitions.values().size());
  for (Component component : model.network.components) {
    settings.fixed["the network's component " + component.name] =
        fmt::format("{} from {} to {}", component.type->name, component.InputDim(), component.output_dim);
    if (HasAdjustableDropout(component)) {
      settings.adjustable["the proportion of " + component.name] =
          fmt::format("{}", std::exchange(component.settings.At<float>("dropout-proportion"), 0));
      if (component.parameters.empty()) continue;
    }
    Writer out = weights.writer();
    component.Write(out);
  }
  settings.fixed["the initial weights"] = fmt::format("checksum {:08x}", weights.value());
}

// Calls note(name, old value, new value).
template <class Note>
void ForEachDifference(const NamedValues& old, const NamedValues& now, const Note& note) {
  const auto value = [](const NamedValues& values, const std::string& name) {
    const auto found = values.find(name);
    return found == values.end() || found->second.empty() ? "none" : found->second;
  };
  NamedValues all = old;
  all.insert(now.begin(), now.end());
  for (const auto& entry : all) {
    const std::string& name = entry.first;
    if (value(old, name) != value(now, name)) note(name, value(old, name), value(now, name));
  }
}

std::string ReadSettingText(Reader& in) {
  const std::vector<char> bytes = in.RawArray<char>(in.Count());
  return {bytes.begin(), bytes.end()};
}

}  // namespace

RunSettings RunSettings::Of(const EpochOptions& options, const LetterModel& initial,
                            const Utterances& training, const std::vector<DevSet>& dev) {
  RunSettings settings;
  AddModel(initial, settings);
  settings.fixed["the data for training"] = Describe(training);
  std::vector<std::string> sets;
  for (const DevSet& set : dev) sets.push_back(Describe(set.utterances));
  settings.fixed["the dev data"] = Join(sets, " and ");
  for (const std::string& option : options.ThoseThatMatter()) {
    const size_t equals = option.find('=');
    const std::string name = option.substr(0, equals);
    // Under other weights, the best loss so far would mean nothing.
    (name == "--onorm" || name == "--sqnorm" ? settings.fixed : settings.adjustable)[name] =
        option.substr(equals + 1);
  }
  return settings;
}

RunSettings::Change RunSettings::ChangeFrom(const RunSettings& old) const {
  constexpr size_t kMostNamed = 8;
  std::vector<std::string> refused;
  ForEachDifference(old.fixed, fixed, [&](const auto& name, const auto& was, const auto& is) {
    refused.push_back(fmt::format("{}: was {}, is {}", name, was, is));
  });
  if (refused.size() > kMostNamed) {
    refused[kMostNamed] = fmt::format("and {} more", refused.size() - kMostNamed);
    refused.resize(kMostNamed + 1);
  }
  if (!refused.empty()) {
    Fail(
        "the training in this folder cannot go on, because these differ:\n  {}\nGive the same as before, or "
        "another folder; there, this one's best.mdl or last.mdl can be the initial model",
        Join(refused, "\n  "));
  }
  Change change;
  ForEachDifference(
      old.adjustable, adjustable, [&](const std::string& name, const auto& was, const auto& is) {
        // The run began before the option existed.
        if (!old.adjustable.contains(name) &&
            std::ranges::count(EpochOptions().ThoseThatMatter(), name + "=" + is) > 0)
          return;
        Log("{} was {}; from here on it is {}", name, was, is);
        change.rate |= name == "--learning-rate" || name == "--rates-by-epoch";
        change.batches |= name == "--batch-size" || name == "--batch-pixels" || name == "--bucket-batches" ||
                          name == "--sorted-epochs" || name == "--seed";
        change.optimizer |= name == "--optimizer" || name == "--momentum" || name == "--num-jobs";
      });
  return change;
}

RunSettings RunSettings::Read(Reader& in) {
  RunSettings settings;
  for (NamedValues* values : {&settings.fixed, &settings.adjustable}) {
    in.Expect("<Settings>");
    for (int count = in.Count(); count > 0; --count) {
      const std::string name = ReadSettingText(in);
      (*values)[name] = ReadSettingText(in);
    }
  }
  return settings;
}

void RunSettings::Write(Writer& out) const {
  for (const NamedValues* values : {&fixed, &adjustable}) {
    out.Token("<Settings>").Int(static_cast<int>(values->size()));
    for (const auto& [name, value] : *values) {
      out.Int(static_cast<int>(name.size())).Bytes(name).Int(static_cast<int>(value.size())).Bytes(value);
    }
  }
}

}  // namespace jebena
