#include "base/shell.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

constexpr int kReportDescriptor = 9;
constexpr int kSignalBase = 128;

std::string DescribeFailure(const std::string& command, int status) {
  const bool signalled = status > kSignalBase && status < kSignalBase + NSIG;
  return fmt::format("'{}' ended with status {}{}", command, status,
                     signalled ? fmt::format(" ({})", strsignal(status - kSignalBase)) : "");
}

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> EnvironmentWith(std::vector<std::string> settings) {
  const std::vector<std::string> overrides = settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    if (std::ranges::none_of(overrides, [&](const std::string& s) { return s.starts_with(name); })) {
      settings.emplace_back(*entry);
    }
  }
  return settings;
}

}  // namespace

std::vector<std::string> PipelineStages(const std::string& command) {
  std::vector<std::string> stages;
  size_t begin = 0;
  char quote = 0;
  int depth = 0;
  for (size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (c == '\\' && quote != '\'') {
      ++i;
    } else if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '\'' || c == '"' || c == '`') {
      quote = c;
    } else if (c == '(' || c == ')') {
      depth += c == '(' ? 1 : -1;
    } else if (depth == 0) {
      const bool redirects = i > 0 && (command[i - 1] == '>' || command[i - 1] == '<');
      if (c == ';' || c == '\n' || (c == '&' && !redirects) || (c == '|' && command[i + 1] == '|')) return {};
      if (c == '|' && !redirects) {
        stages.emplace_back(Trim(command.substr(begin, i - begin)));
        begin = i + 1;
      }
    }
  }
  stages.emplace_back(Trim(command.substr(begin)));
  return stages;
}

ShellCommand::ShellCommand(const std::string& command, const Setup& setup)
    : command_(Trim(command)), own_process_group_(setup.own_process_group) {
  Pipe report;
  fcntl(report.read_end.number(), F_SETFL, O_NONBLOCK);
  // The shell tells us the status of each stage on a descriptor of its own.
  std::vector<std::string> words = {
      "bash", "-o", "pipefail", "-c",
      fmt::format("{}\nset -- $? \"${{PIPESTATUS[*]}}\"; echo \"$2\" >&{}; exit \"$1\"", command_,
                  kReportDescriptor)};
  std::vector<std::string> environment = EnvironmentWith(setup.environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (setup.input >= 0) posix_spawn_file_actions_adddup2(&actions, setup.input, STDIN_FILENO);
  if (setup.output >= 0) posix_spawn_file_actions_adddup2(&actions, setup.output, STDOUT_FILENO);
  if (setup.errors >= 0) posix_spawn_file_actions_adddup2(&actions, setup.errors, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, report.write_end.number(), kReportDescriptor);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                            (own_process_group_ ? POSIX_SPAWN_SETPGROUP : 0));

  const int code = posix_spawnp(&pid_, "bash", &actions, &attributes, Pointers(words).data(),
                                Pointers(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  errno = code;
  if (code != 0) FailWithErrno("cannot start bash for '{}'", command_);
  report_ = std::move(report.read_end);
}

ShellCommand::~ShellCommand() {
  if (pid_ < 0) return;
  // Without a group of their own, the stages end when they next use the pipe that we closed.
  kill(own_process_group_ ? -pid_ : pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

ShellCommand::Outcome ShellCommand::Wait() {
  JEBENA_CHECK(pid_ >= 0);
  Outcome outcome;
  int raw = 0;
  while (wait4(pid_, &raw, 0, &outcome.usage) < 0) {
    if (errno != EINTR) FailWithErrno("cannot wait for '{}'", command_);
  }
  pid_ = -1;
  outcome.status = WIFSIGNALED(raw) ? kSignalBase + WTERMSIG(raw) : WEXITSTATUS(raw);
  if (outcome.status == 0) return outcome;

  char report[1024];
  const ssize_t length = read(report_.number(), report, sizeof report);
  const auto statuses = SplitWords({report, static_cast<size_t>(std::max<ssize_t>(length, 0))});
  const auto stages = PipelineStages(command_);
  if (stages.empty() || stages.size() != statuses.size()) {
    outcome.failure = DescribeFailure(command_, outcome.status);
    return outcome;
  }
  for (size_t i = 0; i < stages.size(); ++i) {
    const int status = TryParse<int>(statuses[i]).value_or(1);
    if (status == 0 || (status == kSignalBase + SIGPIPE && i + 1 < stages.size())) continue;
    outcome.status = status;
    outcome.failure = DescribeFailure(stages[i], status);
    return outcome;
  }
  outcome.status = 0;
  return outcome;
}

void ShellCommand::Finish() {
  const Outcome outcome = Wait();
  if (outcome.status != 0) Fail("the command {}", outcome.failure);
}

}  // namespace jebena
