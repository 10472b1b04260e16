#include "base/memory.h"

#include <sys/statvfs.h>

#include <cmath>
#include <fstream>
#include <limits>

#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

// The number after `key` in a file of the kernel's; with no key, its first word.
std::optional<int64_t> NumberIn(const std::string& file, const std::string& key = "") {
  std::ifstream in(file);
  std::string word;
  while (!key.empty() && in >> word && word != key) {
  }
  return in >> word ? TryParse<int64_t>(word) : std::nullopt;
}

struct GroupFiles {
  const char *mount, *limit, *usage, *idle_cache;
};

// A limit on any ancestor binds as well. Cached files that nobody is using give way.
int64_t RoomInGroup(const std::string& root, const GroupFiles& files, std::string group) {
  int64_t room = kNoLimit;
  for (;; group.resize(group.rfind('/'))) {
    const std::string folder = root + files.mount + group + "/";
    if (const auto limit = NumberIn(folder + files.limit)) {
      const int64_t cache = NumberIn(folder + "memory.stat", files.idle_cache).value_or(0);
      room =
          std::min(room, *limit - std::max<int64_t>(NumberIn(folder + files.usage).value_or(0) - cache, 0));
    }
    if (!group.starts_with('/')) return room;
  }
}

}  // namespace

int64_t ParseBytes(std::string_view text) {
  std::string number(text);
  for (char& c : number) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  if (number.ends_with('B')) number.resize(number.size() - (number.ends_with("IB") ? 2 : 1));
  const size_t unit = number.empty() ? std::string::npos : std::string_view("KMGT").find(number.back());
  if (unit != std::string::npos) number.pop_back();
  const double bytes = std::ldexp(TryParse<double>(Trim(number)).value_or(0),
                                  unit == std::string::npos ? 0 : 10 * static_cast<int>(unit + 1));
  if (!(bytes >= 1 && bytes < 0x1p62))
    Fail("expected an amount such as 700M or 1.5G, found {}", Excerpt(text));
  return std::llround(bytes);
}

std::string FormatBytes(int64_t bytes) {
  const double megabytes = std::ldexp(static_cast<double>(bytes), -20);
  return megabytes < 10240 ? fmt::format("{:.0f} MB", std::ceil(megabytes))
                           : fmt::format("{:.1f} GB", megabytes / 1024);
}

int64_t FreeMemory(const std::string& root) {
  constexpr GroupFiles kVersion2{"/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"};
  constexpr GroupFiles kVersion1{"/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                                 "total_inactive_file"};
  const auto kilobytes = NumberIn(root + "/proc/meminfo", "MemAvailable:");
  int64_t room = kilobytes ? *kilobytes * 1024 : kNoLimit;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> fields = Split(line, ":");
    if (fields.size() != 3 || (!fields[1].empty() && fields[1] != "memory")) continue;
    room = std::min(room, RoomInGroup(root, fields[1].empty() ? kVersion2 : kVersion1, fields[2]));
  }
  return std::max<int64_t>(room, 0);
}

int64_t FreeDisk(const std::string& path) {
  struct statvfs status {};
  if (statvfs(path.c_str(), &status) != 0) FailWithErrno("cannot find the free space under {}", path);
  return static_cast<int64_t>(status.f_bavail * status.f_frsize);
}

}  // namespace jebena
