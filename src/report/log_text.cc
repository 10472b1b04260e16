#include "report/log_text.h"

#include <sys/stat.h>

#include <charconv>
#include <chrono>
#include <cmath>

namespace jebena {

double NumberFollowing(std::string_view lead, std::string_view line) {
  double number = NAN;
  if (const size_t place = line.find(lead); place != line.npos)
    std::from_chars(line.data() + place + lead.size(), line.data() + line.size(), number);
  return number;
}

std::string_view MessageOf(std::string_view line) {
  const size_t end = line.find(") ");
  const bool has_lead =
      line.starts_with("LOG (") || line.starts_with("WARNING (") || line.starts_with("ERROR (");
  return has_lead && end != line.npos ? line.substr(end + 2) : line;
}

double ChangedAt(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) return 0;
  return static_cast<double>(file.st_mtim.tv_sec) + 1e-9 * static_cast<double>(file.st_mtim.tv_nsec);
}

double PresentTime() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace jebena
