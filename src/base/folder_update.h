// Folders of small files that people also edit: data directories, dictionaries and lang folders.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace jebena {

// By their paths in the folder. One without a value is to be absent.
using FolderFiles = std::map<std::string, std::optional<std::string>>;

enum class OldFiles { kKeep, kDiscard };

// No file changes until all are on the disk. With kKeep, those that would be lost are first copied to a new
// folder under .backup, which is returned; otherwise the result is empty.
std::string UpdateFolderQuietly(const std::string& folder, const FolderFiles& files, OldFiles old_files);
// Keeps them, and logs where.
void UpdateFolder(const std::string& folder, const FolderFiles& files);

}  // namespace jebena
