#include "jobs/lease.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "jobs/settings.h"

namespace jebena {
namespace {

constexpr std::string_view kClaimSuffix = ".claim";

// Not under TMPDIR or XDG_RUNTIME_DIR, which differ between a user's sessions.
std::string LeaseFolder() {
  if (std::string chosen = EnvironmentVariable("JEBENA_LEASE_DIR").value_or(""); !chosen.empty()) {
    MakeFolder(chosen);
    return chosen;
  }
  std::string folder = fmt::format("/tmp/jebena-leases-{}", geteuid());
  struct stat status {};
  mkdir(folder.c_str(), 0700);
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & 022) != 0) {
    Fail("{} is not a folder that only you can write to; name a local one in JEBENA_LEASE_DIR", folder);
  }
  return folder;
}

FileDescriptor OpenLocked(const std::string& path) {
  FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file.is_open() || flock(file.number(), LOCK_EX) != 0) FailWithErrno("cannot lock {}", path);
  return file;
}

std::vector<Claim> LivingClaims(const std::string& folder) {
  constexpr time_t kMostSecondsBetweenAsks = 5;
  std::vector<Claim> claims;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != kClaimSuffix) continue;
    const FileDescriptor file(open(entry.path().c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status {};
    if (fstat(file.number(), &status) != 0) continue;
    if (flock(file.number(), LOCK_SH | LOCK_NB) == 0) {
      unlink(entry.path().c_str());
    } else if (std::optional<Claim> claim = Claim::Parse(ReadFile(entry.path()))) {
      const bool asks = std::time(nullptr) - status.st_mtime <= kMostSecondsBetweenAsks;
      if (claim->awaits == Awaits::kNothing || asks) claims.push_back(std::move(*claim));
    }
  }
  std::ranges::sort(claims, {}, &Claim::ticket);
  return claims;
}

}  // namespace

Lease::Lease()
    : folder_(LeaseFolder()),
      ticket_(
          fmt::format("{:020}-{}", std::chrono::steady_clock::now().time_since_epoch().count(), getpid())) {}

Verdict Lease::Ask(Claim claim) {
  claim.ticket = ticket_;
  claim.runner = getpid();
  const FileDescriptor turn = OpenLocked(folder_ + "/lock");
  std::vector<Claim> others = LivingClaims(folder_);
  std::erase_if(others, [&](const Claim& other) { return other.ticket == ticket_; });
  Verdict verdict = Judge(std::move(claim), others);
  if (!record_.is_open()) record_ = OpenLocked(fmt::format("{}/{}{}", folder_, ticket_, kClaimSuffix));
  // A reader stops at the last field, so what is left of a longer record does no harm.
  const std::string text = verdict.claim.Format();
  if (pwrite(record_.number(), text.data(), text.size(), 0) != std::ssize(text)) {
    FailWithErrno("cannot record a lease in {} (JEBENA_LEASE_DIR can name another folder)", folder_);
  }
  return verdict;
}

}  // namespace jebena
