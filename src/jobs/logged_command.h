// What a job ran, read back from its log. Every program begins by writing its command line there.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace jebena {

struct LoggedCommand {
  // The first run of the program; nothing if there is none, or no such log.
  static std::optional<LoggedCommand> Find(const std::string& log, const std::string& program);

  // The last value of --name; "" if it was not given.
  std::string Option(const std::string& name) const;
  // Where a file that the command named is now. Jobs run in some folder above their logs, which may since
  // have moved. Throws if it is nowhere.
  std::string Locate(const std::string& path) const;

  std::string log;
  std::vector<std::string> options = {}, arguments = {};
};

// The inverse of ShellQuote, for a line of words.
std::vector<std::string> SplitShellWords(std::string_view line);

}  // namespace jebena
