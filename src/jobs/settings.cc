#include "jobs/settings.h"

#include <cstdlib>
#include <limits>

#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

template <class T>
T SettingOr(const char* name, T usual, T least) {
  const std::string text = EnvironmentVariable(name).value_or("");
  if (text.empty()) return usual;
  const std::optional<T> value = TryParse<T>(text);
  if (!value || !(*value >= least))
    Fail("{}: expected a number from {} up, found {}", name, least, Excerpt(text));
  return *value;
}

}  // namespace

std::optional<std::string> EnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

RunnerSettings::RunnerSettings()
    : most_jobs(SettingOr("JEBENA_MAX_JOBS", std::numeric_limits<int>::max(), 1)),
      grace_seconds(SettingOr("JEBENA_GRACE_SECONDS", 60.0, 0.0)),
      stall_seconds(SettingOr("JEBENA_STALL_SECONDS", 600.0, 0.1)),
      report_seconds(SettingOr("JEBENA_REPORT_SECONDS", 60.0, 0.1)),
      patience_seconds(SettingOr("JEBENA_PATIENCE_SECONDS", 90.0, 0.1)),
      retries(SettingOr("JEBENA_RETRIES", 3, 0)) {}

}  // namespace jebena
