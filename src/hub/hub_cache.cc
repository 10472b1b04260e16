#include "hub/hub_cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <map>
#include <regex>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/unicode.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

std::string Variable(const char* name, const std::string& usual = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != 0 ? value : usual;
}

std::string HubHome() {
  return Variable("HF_HOME", Variable("XDG_CACHE_HOME", Variable("HOME") + "/.cache") + "/huggingface");
}

bool IsOffline() {
  return std::regex_match(FoldCase(Variable("HF_HUB_OFFLINE")), std::regex("1|on|yes|true"));
}

// Of Git's SHA-1 or of SHA-256. It will name a file.
bool IsHash(const std::string& text) {
  return (text.size() == 40 || text.size() == 64) && text.find_first_not_of("0123456789abcdef") == text.npos;
}

// The token stays off the command line, and curl does not follow a redirection to another host with it.
std::string Curl(const std::string& arguments) {
  const std::string file = Variable("HF_TOKEN_PATH", HubHome() + "/token");
  const std::string token = !Variable("HF_TOKEN").empty() ? "\"$HF_TOKEN\""
                            : FileExists(file)            ? fmt::format("\"$(<{})\"", ShellQuote(file))
                                                          : "";
  return fmt::format(
      "curl --show-error --globoff --location --proto =http,https --connect-timeout 30 --speed-limit 1 "
      "--speed-time 300 {} {}",
      token.empty() ? "" : fmt::format("--header @<(printf 'Authorization: Bearer %s' {})", token),
      arguments);
}

std::string OutputOf(const std::string& command) { return ReadFile(command + " |"); }

std::string HashLike(const std::string& example, const fs::path& file) {
  const std::string quoted = ShellQuote(file.string());
  return OutputOf(example.size() == 64 ? "sha256sum <" + quoted
                                       : fmt::format("cat <(printf 'blob %s\\0' {}) {} | sha1sum",
                                                     fs::file_size(file), quoted))
      .substr(0, example.size());
}

}  // namespace

bool HubCache::IsName(const std::string& name) {
  constexpr size_t kLongest = 256;
  return name.size() <= kLongest && std::regex_match(name, std::regex(R"(\w[\w.-]*/\w[\w.-]*(@\w[\w.-]*)?)"));
}

HubCache::HubCache(const std::string& name) {
  const std::vector<std::string> parts = Split(name, "/@");
  model_ = parts[0] + "/" + parts[1];
  revision_ = parts.size() > 2 ? parts[2] : "main";
  folder_ = fs::absolute(Variable("HF_HUB_CACHE", HubHome() + "/hub")) /
            fmt::format("models--{}--{}", parts[0], parts[1]);
  const fs::path reference = folder_ / "refs" / revision_;
  commit_ = FileExists(reference) ? Trim(ReadFile(reference)) : revision_;
  if (!IsHash(commit_)) commit_.clear();
}

std::string HubCache::Url(const std::string& file) const {
  std::string endpoint = Variable("HF_ENDPOINT", "https://huggingface.co");
  if (endpoint.ends_with('/')) endpoint.pop_back();
  return ShellQuote(
      fmt::format("{}/{}/resolve/{}/{}", endpoint, model_, commit_.empty() ? revision_ : commit_, file));
}

std::optional<HubCache::Remote> HubCache::Ask(const std::string& file) const {
  const std::string reply = InContext(
      fmt::format(
          "cannot ask the hub for {}; with no network, give a model's folder, or set HF_HUB_OFFLINE=1", file),
      [&] {
        return OutputOf(Curl("--silent --head --header 'Accept-Encoding: identity' --url " + Url(file)));
      });
  // The hub's own reply may be a redirection to a store, which then has the last word on the rest.
  std::map<std::string, std::string> headers;
  std::string status;
  for (const std::string& line : Split(reply, "\n")) {
    const auto [name, value] = SplitFirstWord(line);
    if (name.starts_with("HTTP/")) status = value.substr(0, 3);
    headers[FoldCase(name)] = std::regex_replace(value, std::regex("^W/|\""), "");
  }
  if (status == "404") return std::nullopt;
  if (status == "401" || status == "403")
    Fail(
        "the hub has no such model, or keeps it from you (status {}); check the name, and for a private or "
        "gated one set HF_TOKEN",
        status);
  const auto either = [&](const char* first, const char* second) {
    return headers[headers.contains(first) ? first : second];
  };
  const Remote remote{headers["x-repo-commit:"], either("x-linked-etag:", "etag:"),
                      TryParse<int64_t>(either("x-linked-size:", "content-length:")).value_or(0)};
  if (status != "200" || !IsHash(remote.commit) || !IsHash(remote.hash))
    Fail("the hub gave no commit and checksum for {} (status {}); try again later, or check HF_ENDPOINT",
         file, Excerpt(status));
  return remote;
}

void HubCache::Download(const std::string& file, const Remote& remote) const {
  const fs::path blob = folder_ / "blobs" / remote.hash, part = blob.string() + ".incomplete";
  const fs::path lock_file = folder_.parent_path() / ".locks" / folder_.filename() / (remote.hash + ".lock");
  MakeFolder(blob.parent_path());
  MakeFolder(lock_file.parent_path());
  const FileDescriptor lock(open(lock_file.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666));
  flock(lock.number(), LOCK_EX);  // Where there are no locks, the checksum still guards the file.
  if (fs::exists(blob)) return;

  const int64_t had = fs::exists(part) ? static_cast<int64_t>(fs::file_size(part)) : 0;
  if (had == 0 || had < remote.bytes) {
    if (const int64_t room = FreeDisk(folder_); remote.bytes - had > room) {
      Fail("{} needs {}, and {} has room for {}; free some, or set HF_HOME", file,
           FormatBytes(remote.bytes - had), folder_.string(), FormatBytes(room));
    }
    constexpr int64_t kLarge = 10'000'000;
    if (remote.bytes > kLarge) Log("Downloading {} of {}: {}", file, model_, FormatBytes(remote.bytes - had));
    const char* meter = remote.bytes <= kLarge ? "--silent" : isatty(STDERR_FILENO) ? "--progress-bar" : "";
    const std::string command = Curl(fmt::format("{} --fail --continue-at - --output {} --url {}", meter,
                                                 ShellQuote(part.string()), Url(file)));
    const int status = ShellCommand(command, {}).Wait().status;
    constexpr int kCannotResume = 33;
    if (status == kCannotResume) fs::remove(part);
    if (status != 0) Fail("the download of {} broke off; the same command goes on with it", file);
  }
  if (HashLike(remote.hash, part) != remote.hash) {
    fs::remove(part);
    Fail("{} arrived damaged; the same command downloads it again", file);
  }
  fs::rename(part, blob);
}

std::optional<std::string> HubCache::Find(const std::string& file) {
  const auto in = [&](const char* part) { return folder_ / part / commit_ / file; };
  if (!commit_.empty() && fs::exists(in("snapshots"))) return in("snapshots");
  if (!commit_.empty() && (IsOffline() || fs::exists(in(".no_exist")))) return std::nullopt;
  if (IsOffline()) Fail("it is not in {}, and HF_HUB_OFFLINE is set", folder_.parent_path().string());

  const std::optional<Remote> remote = Ask(file);
  if (!remote) {
    if (commit_.empty()) Fail("the hub has no such model, or it has no {}", file);
    MakeFolder(in(".no_exist").parent_path());
    WriteFile(in(".no_exist"), "");
    return std::nullopt;
  }
  if (commit_.empty()) {
    commit_ = remote->commit;
    MakeFolder(folder_ / "refs");
    WriteFile(folder_ / "refs" / revision_, commit_);
  }
  Download(file, *remote);
  MakeFolder(in("snapshots").parent_path());
  std::error_code failure;
  fs::create_symlink("../../blobs/" + remote->hash, in("snapshots"), failure);
  if (!fs::exists(in("snapshots")))
    Fail("cannot make the link {}: {}", in("snapshots").string(), failure.message());
  return in("snapshots");
}

}  // namespace jebena
