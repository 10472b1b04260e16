#include "bundle/decodings.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"

namespace jebena {

std::vector<LoggedCommand> FindDecodings(const std::string& model, const std::string& named,
                                         const std::string& program) {
  const auto find = [&](const std::filesystem::path& folder) {
    return LoggedCommand::Find(folder / "log/decode.1.log", program);
  };
  if (!named.empty()) {
    const auto command = find(named);
    if (!command) Fail("--decode: {}/log/decode.1.log shows no run of {}", named, program);
    return {*command};
  }
  std::vector<LoggedCommand> commands;
  for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(model).parent_path())) {
    if (const auto command = find(entry.path())) commands.push_back(*command);
  }
  std::ranges::sort(commands, std::greater(), [](const LoggedCommand& command) {
    return std::pair(std::filesystem::last_write_time(command.log), command.log);
  });
  return commands;
}

}  // namespace jebena
