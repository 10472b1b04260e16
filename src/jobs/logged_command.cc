#include "jobs/logged_command.h"

#include <filesystem>
#include <fstream>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace jebena {

std::vector<std::string> SplitShellWords(std::string_view line) {
  std::vector<std::string> words;
  char quote = 0;
  bool in_word = false;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (quote == 0 && IsSpace(c)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c == '\\' && quote != '\'' && i + 1 < line.size() ? line[++i] : c;
    }
  }
  return words;
}

std::optional<LoggedCommand> LoggedCommand::Find(const std::string& log, const std::string& program) {
  std::ifstream in(log);
  for (std::string line; std::getline(in, line);) {
    if (!line.starts_with(program + " ")) continue;
    LoggedCommand command{log};
    for (const std::string& word : SplitShellWords(line.substr(program.size())))
      (word.starts_with("--") ? command.options : command.arguments).push_back(word);
    return command;
  }
  return std::nullopt;
}

std::string LoggedCommand::Option(const std::string& name) const {
  const std::string lead = "--" + name + "=";
  std::string value;
  for (const std::string& option : options) {
    if (option.starts_with(lead)) value = option.substr(lead.size());
  }
  return value;
}

std::string LoggedCommand::Locate(const std::string& path) const {
  std::string relative = path;
  if (path.starts_with('/')) {
    if (FileExists(path)) return path;
    const size_t exp = path.rfind("/exp/");
    if (exp != std::string::npos) relative = path.substr(exp + 1);
  }
  // exp/ is often a link to another disk, so links are not followed.
  for (auto folder = std::filesystem::absolute(log).lexically_normal(); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (FileExists(folder / relative)) return folder / relative;
  }
  if (!FileExists(relative)) Fail("{}, which {} names, is no longer there", path, log);
  return relative;
}

}  // namespace jebena
