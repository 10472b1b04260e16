#include "bundle/folder.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/content_hash.h"
#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

constexpr int kBundleVersion = 2;
constexpr const char* kManifest = "MANIFEST";

BundleFolder ReadManifest(const std::string& path) {
  BundleFolder bundle{path};
  const PlainPath manifest(path, kManifest);
  int version = 0;
  ForEachLine(manifest.name(), [&](const std::string& line) {
    const auto [key, value] = SplitFirstWord(line);
    if (version == 0) {
      if (key != "jebena-bundle") Fail("this is not the manifest of a bundle");
      version = Parse<int>(value);
      if (version < 1 || version > kBundleVersion) {
        Fail("the bundle has version {}, and this program reads up to version {}; use a newer Jebena", value,
             kBundleVersion);
      }
    } else if (key == "kind") {
      bundle.kind = value;
    } else if (key == "file") {
      const auto [name, hash] = SplitFirstWord(value);
      if (hash.empty() != (version == 1)) Fail("expected 'file NAME HASH', found {}", Excerpt(line));
      bundle.files[name] = hash;
    } else {
      Fail("expected 'kind' or 'file', found {}", Excerpt(key));
    }
  });
  if (bundle.kind.empty()) Fail("{} names no kind of model; export it again", manifest.name());
  return bundle;
}

bool IsAsExported(const std::string& path) {
  return fs::is_empty(path) || std::ranges::all_of(ReadManifest(path).files, [&](const auto& file) {
           const fs::path inside = fs::path(path) / file.first;
           return fs::is_regular_file(inside) && HashOfFile(inside).Hex() == file.second;
         });
}

void CheckReplaceable(const std::string& path) {
  if (!fs::exists(path) || (fs::is_directory(path) && fs::is_empty(path))) return;
  if (!FileExists(path + "/" + kManifest)) Fail("{} exists and is not a bundle; name a new folder", path);
  const BundleFolder old = ReadManifest(path);
  for (const auto& entry : fs::recursive_directory_iterator(path)) {
    const std::string name = entry.path().lexically_relative(path);
    if (!entry.is_directory() && name != kManifest && !old.Has(name))
      Fail("{} is not part of the bundle, and would be lost; move it, or name a new folder",
           entry.path().string());
  }
}

}  // namespace

BundleFolder BundleFolder::Open(const std::string& path) {
  if (!FileExists(path)) Fail("there is no bundle {}", path);
  if (!FileExists(path + "/" + kManifest))
    Fail("{0} is not a bundle; if it is a model's folder, run: jebena export {0} BUNDLE", ShellQuote(path));
  BundleFolder bundle = ReadManifest(path);
  for (const auto& [name, hash] : bundle.files) {
    const PlainPath file = bundle.File(name);
    if (!hash.empty() && !name.starts_with("conf/") && HashOfFile(file.name()).Hex() != hash)
      Fail("{} fails its checksum, so it is damaged or was changed; copy or export the bundle again",
           file.name());
  }
  return bundle;
}

PlainPath BundleFolder::File(const std::string& name) const {
  if (!Has(name))
    Fail("{} is not a file of the bundle {}, which may use only those in its {}", Excerpt(name), path,
         kManifest);
  if (!fs::is_symlink(path + "/" + name) && !FileExists(path + "/" + name))
    Fail("{}/{} is missing; copy the whole bundle again", path, name);
  return {path, name};
}

BundleWriter::BundleWriter(const std::string& path, const std::string& kind) {
  fs::path target = fs::weakly_canonical(fs::absolute(path));
  if (!target.has_filename()) target = target.parent_path();
  target_ = target;
  CheckReplaceable(target_);
  MakeFolder(target.parent_path());
  scratch_ = target_ + ".part-XXXXXX";
  if (mkdtemp(scratch_.data()) == nullptr) FailWithErrno("cannot create a folder beside {}", target_);
  staged_ = {scratch_ + "/new", kind};
}

BundleWriter::~BundleWriter() {
  std::error_code ignored;
  fs::remove_all(scratch_, ignored);
}

std::string BundleWriter::Add(const std::string& name) {
  staged_.files.try_emplace(name);
  const fs::path file = fs::path(staged_.path) / name;
  MakeFolder(file.parent_path());
  return file;
}

void BundleWriter::Copy(const std::string& source, const std::string& name) {
  Input input(source);
  Output output(Add(name));
  char block[1 << 14];
  while (const size_t got = input.buffer().sgetn(block, sizeof block)) output.Write({block, got});
  input.Close();
  output.Commit();
}

void BundleWriter::Write(const std::string& name, std::string_view bytes) { WriteFile(Add(name), bytes); }

void BundleWriter::Commit() {
  std::string manifest = fmt::format("jebena-bundle {}\nkind {}\n", kBundleVersion, staged_.kind);
  for (const auto& [name, unset] : staged_.files)
    manifest += fmt::format("file {} {}\n", name, HashOfFile(staged_.File(name).name()).Hex());
  WriteFile(staged_.path + "/" + kManifest, manifest);
  if (fs::exists(target_) && IsAsExported(target_)) {
    fs::rename(target_, scratch_ + "/old");
  } else if (fs::exists(target_)) {
    std::string aside;
    for (int number = 1; FileExists(aside = fmt::format("{}.old-{}", target_, number));) ++number;
    fs::rename(target_, aside);
    Log("The earlier bundle may have been edited, and is now {}", aside);
  }
  fs::rename(staged_.path, target_);
}

}  // namespace jebena
