#include "train/chain/chain_folder.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/function_ref.h"
#include "base/text.h"

namespace jebena {
namespace {

constexpr int kFirstStage = -6, kExamplesStage = -3, kFirstModelStage = -1;

// For each setting that differs, a line that says how.
std::map<std::string, std::string> SettingChanges(const std::string& old, const std::string& now) {
  std::map<std::string, std::pair<std::string, std::string>> values;
  for (const std::string* text : {&old, &now}) {
    for (const std::string& line : Split(*text, "\n")) {
      const size_t space = std::min(line.find(' '), line.size());
      auto& [was, is] = values[line.substr(0, space)];
      (text == &old ? was : is) = line.substr(std::min(space + 1, line.size()));
    }
  }
  std::map<std::string, std::string> changes;
  for (const auto& [name, value] : values) {
    if (value.first != value.second)
      changes[name] = fmt::format("\n  {}: was \"{}\", is \"{}\"", name, value.first, value.second);
  }
  return changes;
}

// The stage whose files depend on it, and are used by all later ones.
int StageThatFixes(std::string_view setting) {
  if (setting == "tree" || setting == "chain_lm_opts" || setting == "chain_frame_subsampling_factor")
    return kFirstStage;
  if (setting.starts_with("feature_") || setting.starts_with("feat_cmvn")) return kExamplesStage;
  return setting == "network" ? kFirstModelStage : INT32_MAX;
}

void RemoveFiles(const std::string& folder, FunctionRef<bool(const std::string& name)> is_due) {
  std::vector<std::filesystem::path> due;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (is_due(entry.path().filename())) due.push_back(entry);
  }
  for (const std::filesystem::path& file : due) std::filesystem::remove(file);
}

// The model that a file such as 12.3.raw, or its checkpoint, is a job's share of.
std::optional<int> ModelOfJobFile(const std::string& name) {
  const std::vector<std::string> parts = Split(name, ".");
  const bool has_form =
      parts.size() >= 3 &&
      (name.ends_with(".raw") ? parts.size() == 3 : parts.size() == 4 && name.ends_with(".raw.checkpoint"));
  return has_form && TryParse<int>(parts[1]) ? TryParse<int>(parts[0]) : std::nullopt;
}

}  // namespace

ChainStart ResumeChainTraining(const std::string& folder, const std::string& settings,
                               std::optional<int> stage) {
  const std::string settings_file = folder + "/settings", progress = folder + "/progress",
                    unfinished = folder + "/unfinished";
  const auto number_in = [](const std::string& file) {
    return FileExists(file) ? TryParse<int>(Trim(ReadFile(file))) : std::nullopt;
  };
  std::string all, binding;
  if (FileExists(settings_file)) {
    for (const auto& [name, line] : SettingChanges(ReadFile(settings_file), settings)) {
      all += line;
      if (stage > StageThatFixes(name)) binding += line;
    }
  }
  // Scripts often give a --stage every time. If a run with this very one was cut short, this is its second
  // try.
  const bool goes_on = !stage || (all.empty() && number_in(unfinished) == stage);
  if (goes_on && FileExists(settings_file) && FileExists(progress)) {
    if (!all.empty())
      Fail(
          "{} holds a training with other settings:{}\nGive the same ones to go on, another --dir, or "
          "--stage -6 to train over it",
          folder, all);
    const std::optional<int> next = number_in(progress);
    if (!next) Fail("{} should hold the number of a stage; remove it, or give --stage", progress);
    return {*next, fmt::format("going on from stage {}", *next)};
  }
  const int first = stage.value_or(kFirstStage);
  if (!binding.empty())
    Fail(
        "--stage {} would use files that were made with other settings:{}\nGive the same ones, or --stage -6 "
        "to train afresh",
        first, binding);
  std::filesystem::remove(progress);
  RemoveFiles(folder, [](const std::string& name) { return ModelOfJobFile(name).has_value(); });
  WriteFile(settings_file, settings);
  for (const std::string& file : {unfinished, progress}) WriteFile(file, fmt::format("{}\n", first));
  return {first, first > kFirstStage && !all.empty()
                     ? fmt::format("these changes apply from stage {} on:{}", first, all)
                     : ""};
}

void PruneChainModels(const std::string& folder, int newest, int interval, const std::vector<int>& kept) {
  RemoveFiles(folder, [&](const std::string& name) {
    if (!name.ends_with(".mdl")) return name.ends_with(".raw") && ModelOfJobFile(name) == newest;
    const int number = TryParse<int>(name.substr(0, name.size() - 4)).value_or(-1);
    return interval > 0 && number >= 0 && number < newest - 1 && number % interval != 0 &&
           std::ranges::count(kept, number) == 0;
  });
}

}  // namespace jebena
