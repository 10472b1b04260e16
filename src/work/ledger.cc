#include "work/ledger.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "base/content_hash.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLedgerLead = "jebena-ledger 1";

// These hold absolute paths. utils/common.sh knows the same names.
bool NamesOtherFiles(const fs::path& path) {
  return path.extension() == ".scp" || path.extension() == ".conf" || path.filename() == "origins";
}

bool IsResult(const fs::path& inner) {
  for (const std::string folder : inner.parent_path()) {
    if (folder == "log" || folder == "egs" || folder.starts_with("split") || folder.starts_with("graph") ||
        folder.starts_with("decode") || folder.starts_with('.'))
      return false;
  }
  return inner == "." || (inner.filename() != "report.html" && !inner.filename().string().starts_with('.'));
}

// Links count as files, and are not followed.
Ledger::Paths FilesUnder(const fs::path& root) {
  const auto is_folder = [](const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); };
  if (!fs::exists(fs::symlink_status(root))) return {};
  if (!is_folder(root)) return {root};
  Ledger::Paths files;
  for (const fs::path& path : fs::recursive_directory_iterator(root)) {
    if (!is_folder(path)) files.push_back(path);
  }
  return files;
}

void RemoveEmptyFolders(const fs::path& folder) {
  if (!fs::is_directory(fs::symlink_status(folder))) return;
  for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(folder), {}))
    RemoveEmptyFolders(path);
  if (fs::is_empty(folder)) fs::remove(folder);
}

}  // namespace

Ledger::Ledger(std::string file, const std::string& home) : file_(std::move(file)), home_(home) {
  if (!FileExists(file_)) return;
  std::istringstream lines(ReadFile(file_));
  std::string line;
  if (!std::getline(lines, line) || line != kLedgerLead)
    Fail("{} does not begin with '{}'; use a newer Jebena, or remove it", file_, kLedgerLead);
  while (std::getline(lines, line)) {
    const std::string first = line.substr(0, line.find(' ')), rest = line.substr(line.find(' ') + 1);
    first == "home" ? home_ = rest : hashes_[rest] = first;
  }
  if (home_ != home) FollowMove(home);
}

// A command that would need other quotes stays as it is, and its stage is redone.
void Ledger::FollowMove(const std::string& home) {
  const bool needs_quotes = ShellQuote(home) != home || ShellQuote(home_) != home_;
  for (const auto& [path, hash] : hashes_) {
    if (!NamesOtherFiles(path) || !IsOwn(path) || fs::is_symlink(path)) continue;
    const std::string old = ReadFile(path), text = boost::replace_all_copy(old, home_ + "/", home + "/");
    if (text != old && !(needs_quotes && text.find("|\n") != text.npos)) WriteFile(path, text);
  }
  home_ = home;
  Save();
}

void Ledger::Save() const {
  std::string text = fmt::format("{}\nhome {}\n", kLedgerLead, home_);
  for (const auto& [path, hash] : hashes_) text += fmt::format("{} {}\n", hash, path);
  WriteFile(file_, text);
}

std::string Ledger::HashOf(const std::string& path) const {
  const fs::file_status status = fs::symlink_status(path);
  if (fs::is_symlink(status)) return ContentHash().With("link").With(fs::read_symlink(path).string()).Hex();
  if (!fs::is_regular_file(status)) return "";
  if (!NamesOtherFiles(path)) return HashOfFile(path).Hex();
  return ContentHash().With(boost::replace_all_copy(ReadFile(path), home_ + "/", "\n/")).Hex();
}

bool Ledger::IsOwn(const std::string& path) const { return Knows(path) && hashes_.at(path) == HashOf(path); }

Ledger::Paths Ledger::RecordedUnder(const std::string& root) const {
  Paths paths;
  for (auto entry = hashes_.lower_bound(root); entry != hashes_.end() && entry->first.starts_with(root);
       ++entry) {
    if (entry->first == root || entry->first[root.size()] == '/') paths.push_back(entry->first);
  }
  return paths;
}

void Ledger::Record(const Paths& paths, Depth depth) {
  for (const std::string& root : paths) {
    const auto wanted = [&](const fs::path& path) {
      const fs::path inner = path.lexically_relative(root);
      return depth == Depth::kAll || (depth == Depth::kTop ? !inner.has_parent_path() : IsResult(inner));
    };
    for (const std::string& path : RecordedUnder(root)) {
      if (wanted(path)) hashes_.erase(path);
    }
    // A model's folder may be a link to another disk.
    for (const std::string& path : FilesUnder(depth == Depth::kTop ? root + "/" : root)) {
      if (!wanted(path) || path.find('\n') != path.npos) continue;
      if (std::string hash = HashOf(path); !hash.empty()) hashes_[path] = std::move(hash);
    }
  }
}

std::string Ledger::Digest(const Paths& paths) const {
  ContentHash digest;
  for (const std::string& root : paths) {
    for (const std::string& path : RecordedUnder(root)) {
      if (IsResult(fs::path(path).lexically_relative(root))) digest = digest.With(HashOf(path));
    }
  }
  return digest.Hex();
}

Ledger::Paths Ledger::Foreign(const Paths& paths) const {
  Paths foreign;
  for (const std::string& root : paths)
    std::ranges::remove_copy_if(FilesUnder(root), std::back_inserter(foreign),
                                [&](const auto& path) { return IsOwn(path); });
  return foreign;
}

Ledger::Paths Ledger::RemoveOwn(const Paths& paths) {
  for (const std::string& root : paths) {
    for (const std::string& path : FilesUnder(root)) {
      if (IsOwn(path)) fs::remove(path);
    }
    for (const std::string& path : RecordedUnder(root)) hashes_.erase(path);
    RemoveEmptyFolders(root);
  }
  Paths left;
  std::ranges::copy_if(paths, std::back_inserter(left),
                       [](const auto& root) { return fs::exists(fs::symlink_status(root)); });
  return left;
}

}  // namespace jebena
