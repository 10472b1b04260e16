#include "jobs/process_tree.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "base/text.h"

namespace jebena {
namespace {

std::optional<Process> ReadProcess(const std::filesystem::path& folder) {
  const std::optional<int> id = TryParse<int>(folder.filename().string());
  std::string text;
  if (!id || !std::getline(std::ifstream(folder / "stat"), text, '\0')) return std::nullopt;
  // proc(5) numbers the fields from 1. The second is the name, in brackets, which may hold anything.
  const std::vector<std::string> fields = SplitWords(text.substr(text.rfind(')') + 1));
  if (fields.size() < 15) return std::nullopt;
  const auto field = [&](int number) { return TryParse<int64_t>(fields[number - 3]).value_or(0); };
  const auto ticks = static_cast<double>(field(14) + field(15) + field(16) + field(17));
  return Process{*id, static_cast<pid_t>(field(4)), static_cast<pid_t>(field(5)),
                 ticks / static_cast<double>(sysconf(_SC_CLK_TCK))};
}

}  // namespace

std::vector<Process> ProcessTree(pid_t root) {
  std::vector<Process> tree;
  std::map<pid_t, std::vector<Process>> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    if (const auto process = ReadProcess(entry.path())) {
      (process->id == root ? tree : children[process->parent]).push_back(*process);
    }
  }
  for (size_t i = 0; i < tree.size(); ++i) {
    const std::vector<Process>& below = children[tree[i].id];
    tree.insert(tree.end(), below.begin(), below.end());
  }
  return tree;
}

}  // namespace jebena
