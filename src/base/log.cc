#include "base/log.h"

#include <cstdio>

#include "base/hosted.h"
#include "base/status_line.h"
#include "base/text.h"

namespace jebena {
namespace {
std::string program_name = "jebena";
int verbosity = 0;
}  // namespace

void SetProgramName(std::string name) { program_name = std::move(name); }
const std::string& ProgramName() { return program_name; }
void SetVerbosity(int level) { verbosity = level; }
int Verbosity() { return verbosity; }

void WriteLogLine(std::string_view severity, std::string_view text) {
  if (Hosted::Now()) return;
  const std::string line =
      fmt::format("{} ({}[jebena-{}]) {}\n", severity, program_name, JEBENA_VERSION, text);
  EraseStatus();
  std::fputs(line.c_str(), stderr);
}

void WarnOfUtterances(std::string_view what, const std::vector<std::string>& keys) {
  if (!keys.empty()) Warn("Utterances that {} ({}): {}", what, keys.size(), Join(keys, " "));
}

}  // namespace jebena
