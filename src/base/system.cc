#include "base/system.h"

#include <ctime>
#include <fstream>

#include "base/text.h"

namespace jebena {

std::string SystemFact(const char* file, std::string_view name) {
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    const size_t colon = line.find(':');
    if (colon != std::string::npos && Trim(line.substr(0, colon)) == name)
      return std::string(Trim(line.substr(colon + 1)));
  }
  return "";
}

double ThreadSeconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace jebena
