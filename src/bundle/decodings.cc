#include "bundle/decodings.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"

namespace jebena {

std::vector<LoggedCommand> FindDecodings(const std::string& model, const std::string& named,
                                         const std::string& program) {
  if (named.empty()) return FindRuns(std::filesystem::path(model).parent_path(), "decode", program);
  const auto command = LoggedCommand::Find(std::filesystem::path(named) / "log/decode.1.log", program);
  if (!command) Fail("--decode: {}/log/decode.1.log shows no run of {}", named, program);
  return {*command};
}

std::vector<LoggedCommand> FindRuns(const std::string& folder, const std::string& job,
                                    const std::string& program) {
  std::vector<LoggedCommand> commands;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (const auto command = LoggedCommand::Find(entry.path() / "log" / (job + ".1.log"), program))
      commands.push_back(*command);
  }
  std::ranges::sort(commands, std::greater(), [](const LoggedCommand& command) {
    return std::pair(std::filesystem::last_write_time(command.log), command.log);
  });
  return commands;
}

}  // namespace jebena
