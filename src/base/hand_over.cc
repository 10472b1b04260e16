#include "base/hand_over.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "base/descriptor.h"
#include "base/log.h"
#include "base/progress.h"

namespace jebena {
namespace {

constexpr int kPollMilliseconds = 2, kSlowPollMilliseconds = 50;

// Whoever can reach the sockets can have commands run.
bool IsOpen(const std::string& folder) {
  struct stat facts {};
  if (stat(folder.c_str(), &facts) != 0) return false;
  if (facts.st_uid != geteuid() || (facts.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    Fail("others have access to {}; make the workers' folder with mktemp -d", folder);
  return true;
}

// `call` is bind or connect. The path goes through the open folder, since an address has room for few bytes.
bool Reach(int socket, const std::string& folder, const std::string& name, decltype(&connect) call) {
  const FileDescriptor place(open(folder.c_str(), O_PATH | O_CLOEXEC));
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  fmt::format("/proc/self/fd/{}/{}", place.number(), name)
      .copy(address.sun_path, sizeof address.sun_path - 1);
  return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

FileDescriptor NewSocket() {
  FileDescriptor made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (made.number() < 0) FailWithErrno("cannot make a socket");
  return made;
}

bool Shows(int socket, short events, int milliseconds) {
  pollfd watched{socket, events, 0};
  return poll(&watched, 1, milliseconds) > 0;
}

// A reader that has gone will be noticed otherwise.
void SendAll(int target, std::string_view bytes) {
  for (ssize_t sent = 0; !bytes.empty() && (sent = write(target, bytes.data(), bytes.size())) > 0;)
    bytes.remove_prefix(sent);
}

// Calls use(bytes) until that returns false, or the stream ends.
void Receive(int socket, FunctionRef<bool(std::string_view)> use) {
  char block[1 << 12];
  for (ssize_t got = 0; (got = TEMP_FAILURE_RETRY(read(socket, block, sizeof block))) > 0 &&
                        use({block, static_cast<size_t>(got)});) {
  }
}

// None if the folder goes first.
FileDescriptor AwaitWorker(const std::string& folder) {
  const FileDescriptor listener = NewSocket();
  const std::string name = fmt::format("job-{}", getpid()), file = folder + "/" + name;
  unlink(file.c_str());
  if (!Reach(listener.number(), folder, name, bind) || listen(listener.number(), SOMAXCONN) != 0)
    return FileDescriptor();
  while (!Shows(listener.number(), POLLIN, kSlowPollMilliseconds)) {
    if (!IsOpen(folder)) return FileDescriptor();
  }
  unlink(file.c_str());
  return FileDescriptor(accept4(listener.number(), nullptr, nullptr, SOCK_CLOEXEC));
}

// Empty if another worker came first.
std::vector<std::string> ReceiveWords(int socket) {
  std::vector<std::string> words(1);
  Receive(socket, [&](std::string_view bytes) {
    for (const char byte : bytes)
      byte == 0 ? static_cast<void>(words.emplace_back()) : words.back().push_back(byte);
    return true;
  });
  words.pop_back();
  return words;
}

// Returns whether it succeeded.
bool RunFor(int socket, FunctionRef<void()> job) {
  std::string error;
  const FileDescriptor own_log(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
  {
    const std::jthread watcher([socket](const std::stop_token& over) {
      while (!over.stop_requested() && !Shows(socket, 0, kPollMilliseconds)) {
      }
      if (!over.stop_requested()) kill(getpid(), SIGTERM);
    });
    dup2(socket, STDERR_FILENO);
    try {
      job();
    } catch (const std::exception& fault) {
      error = fault.what();
    }
    dup2(own_log.number(), STDERR_FILENO);
  }
  SendAll(socket, '\0' + error + '\0');
  return error.empty();
}

}  // namespace

bool HandOver(const std::string& folder, const std::vector<std::string>& words) {
  constexpr int kMostDeaths = 3;
  for (int deaths = 0; deaths < kMostDeaths; ++deaths) {
    const FileDescriptor worker = IsOpen(folder) ? AwaitWorker(folder) : FileDescriptor();
    if (worker.number() < 0) return false;
    for (const std::string& word : words) SendAll(worker.number(), word + '\0');
    shutdown(worker.number(), SHUT_WR);
    std::string verdict;
    const auto is_whole = [&] { return verdict.size() > 1 && verdict.back() == 0; };
    Receive(worker.number(), [&](std::string_view bytes) {
      const size_t logged = verdict.empty() ? std::min(bytes.find('\0'), bytes.size()) : 0;
      SendAll(STDERR_FILENO, bytes.substr(0, logged));
      verdict += bytes.substr(logged);
      return !is_whole();
    });
    if (is_whole() && verdict.size() == 2) return true;
    if (is_whole()) Fail("{}", verdict.substr(1, verdict.size() - 2));
    Warn("The worker has died");
  }
  Fail("{} workers died of this job; their logs may say why", kMostDeaths);
}

void ServeJobs(const std::string& folder, double seconds, FunctionRef<void(std::vector<std::string>)> run) {
  const Stopwatch watch;
  while (watch.Seconds() < seconds && IsOpen(folder)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(kPollMilliseconds));
    std::error_code gone;
    for (std::filesystem::directory_iterator entry(folder, gone), end; entry != end; entry.increment(gone)) {
      const FileDescriptor job = NewSocket();
      if (!Reach(job.number(), folder, entry->path().filename(), connect)) continue;
      const std::vector<std::string> words = ReceiveWords(job.number());
      if (!words.empty() && !RunFor(job.number(), [&] { run(words); })) return;
      break;
    }
  }
}

}  // namespace jebena
