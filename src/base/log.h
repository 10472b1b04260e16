// Lines on standard error, in the shape that Kaldi's scripts search for: "LOG (program[version]) text".
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

namespace jebena {

void SetProgramName(std::string name);
const std::string& ProgramName();
void SetVerbosity(int level);
int Verbosity();

// Writes one whole line, so that the programs of a pipeline can share a log.
void WriteLogLine(std::string_view severity, std::string_view text);

template <class... Args>
void Log(fmt::format_string<Args...> format, Args&&... args) {
  WriteLogLine("LOG", fmt::vformat(format, fmt::make_format_args(args...)));
}

template <class... Args>
void Warn(fmt::format_string<Args...> format, Args&&... args) {
  WriteLogLine("WARNING", fmt::vformat(format, fmt::make_format_args(args...)));
}

// One line for all, if there are any: "Utterances that have no alignment (3): a b c".
void WarnOfUtterances(std::string_view what, const std::vector<std::string>& keys);

// Shown with --verbose=level or more.
template <class... Args>
void LogVerbose(int level, fmt::format_string<Args...> format, Args&&... args) {
  if (Verbosity() >= level) WriteLogLine("VLOG", fmt::vformat(format, fmt::make_format_args(args...)));
}

}  // namespace jebena
