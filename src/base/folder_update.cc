#include "base/folder_update.h"

#include <deque>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/staged_file.h"

namespace jebena {

std::string UpdateFolderQuietly(const std::string& folder, const FolderFiles& files, OldFiles old_files) {
  namespace fs = std::filesystem;
  std::string backup;
  for (int number = 1; FileExists(backup = fmt::format("{}/.backup/{}", folder, number));) ++number;

  std::deque<StagedFile> staged;
  const auto stage = [&](const fs::path& path, std::string_view bytes) {
    MakeFolder(path.parent_path());
    StagedFile& file = staged.emplace_back(path);
    WriteBuffer buffer(file.descriptor(), path);
    buffer.sputn(bytes.data(), std::ssize(bytes));
    buffer.pubsync();
    file.Prepare();
  };
  const fs::path root(folder);
  for (const auto& [name, bytes] : files) {
    if (bytes) stage(root / name, *bytes);
  }
  for (const auto& [name, bytes] : files) {
    if (old_files == OldFiles::kDiscard || !fs::is_regular_file(root / name)) continue;
    if (const std::string old = ReadFile(root / name); old != bytes) stage(fs::path(backup) / name, old);
  }
  // The copies go first.
  for (auto file = staged.rbegin(); file != staged.rend(); ++file) file->Commit();
  for (const auto& [name, bytes] : files) {
    if (!bytes) fs::remove(root / name);
  }
  return FileExists(backup) ? backup : "";
}

void UpdateFolder(const std::string& folder, const FolderFiles& files) {
  const std::string backup = UpdateFolderQuietly(folder, files, OldFiles::kKeep);
  if (!backup.empty()) Warn("{} had other files of these names, which are now in {}", folder, backup);
}

}  // namespace jebena
