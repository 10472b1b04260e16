#include "jobs/mailbox.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "base/files.h"
#include "base/text.h"

namespace jebena {

std::set<std::string> NamesIn(const std::string& folder) {
  std::set<std::string> names;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(folder, failure), end; entry != end;
       entry.increment(failure))
    names.insert(entry->path().filename());
  return names;
}

std::string Mailbox::Read(const std::string& file) const {
  std::string text;
  std::getline(std::ifstream(Path(file)), text, '\0');
  return std::string(Trim(text));
}

Mailbox::Owner Mailbox::owner() const {
  auto [array, beat] = SplitFirstWord(Read("owner"));
  return {std::move(array), std::move(beat)};
}

void Mailbox::SetOwner(const std::string& array, int64_t beat) const {
  WriteFile(Path("owner"), fmt::format("{} {}\n", array, beat));
}

std::optional<int> Mailbox::Status(int job) const { return TryParse<int>(State(job)); }

void Mailbox::SetState(int job, const std::string& state) const {
  WriteFile(Path(std::to_string(job) + ".state"), state + "\n");
}

void Mailbox::Remove() const {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace jebena
