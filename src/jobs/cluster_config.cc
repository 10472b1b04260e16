#include "jobs/cluster_config.h"

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"

namespace jebena {
namespace {

// Those that the runner understands itself, and that therefore need no rule.
std::map<std::string, std::string> StandardOptions(const JobRequest& request) {
  std::map<std::string, std::string> options;
  if (request.gpus > 0) options["gpu"] = std::to_string(request.gpus);
  if (request.threads > 0) options["num_threads"] = std::to_string(request.threads);
  // Slurm takes no fractions.
  if (request.memory_bytes > 0)
    options["mem"] = fmt::format("{}M", (request.memory_bytes + (1 << 20) - 1) >> 20);
  if (const int seconds = request.seconds; seconds > 0) {
    options["time"] = fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  }
  return options;
}

}  // namespace

ClusterConfig ClusterConfig::Read(const std::string& file) {
  ClusterConfig config;
  config.name_ = file;
  ForEachLine(file, [&](const std::string& line) { config.AddLine(line); });
  if (config.command_.empty()) Fail("{} has no 'command' line, such as: command sbatch", file);
  return config;
}

ClusterConfig ClusterConfig::FromText(std::string_view text) {
  ClusterConfig config;
  for (const std::string& line : Split(text, "\n")) config.AddLine(line);
  return config;
}

void ClusterConfig::AddLine(std::string_view line) {
  const auto [keyword, rest] = SplitFirstWord(line.substr(0, line.find('#')));
  if (keyword.empty()) return;
  if (keyword == "command") {
    command_ = rest;
    return;
  }
  const auto [setting, words] = SplitFirstWord(rest);
  const size_t equals = setting.find('=');
  const bool is_default = keyword == "default" && words.empty();
  if ((keyword != "option" && !is_default) || equals == std::string::npos || equals == 0) {
    Fail("expected 'command WORDS', 'option NAME=VALUE WORDS' or 'default NAME=VALUE', found {}",
         Excerpt(line));
  }
  const std::string name = ReplaceAll(setting.substr(0, equals), "-", "_"),
                    value = setting.substr(equals + 1);
  if (is_default) {
    defaults_[name] = value;
  } else {
    rules_[name][value] = words;
  }
}

std::string ClusterConfig::SubmitCommand(const JobRequest& request) const {
  std::map<std::string, std::string> options = StandardOptions(request);
  for (const auto& [given, value] : request.site_options) {
    const std::string name = ReplaceAll(given, "-", "_");
    if (!rules_.contains(name))
      Fail("--{}: there is no such option, and no 'option {}=' in {}", given, name, name_);
    options[name] = value;
  }
  options.insert(defaults_.begin(), defaults_.end());

  std::string command = command_;
  for (const auto& [name, value] : options) {
    const auto rules = rules_.find(name);
    if (rules == rules_.end()) continue;
    auto rule = rules->second.find(value);
    if (rule == rules->second.end()) rule = rules->second.find("*");
    if (rule == rules->second.end())
      Fail("{} has no 'option {}={}' and no 'option {}=*'", name_, name, value, name);
    if (!rule->second.empty()) command += " " + ReplaceAll(rule->second, "$0", ShellQuote(value));
  }
  for (const std::string& word : request.scheduler_words) command += " " + ShellQuote(word);
  return command;
}

}  // namespace jebena
