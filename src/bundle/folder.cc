#include "bundle/folder.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

constexpr int kBundleVersion = 1;
constexpr const char* kManifest = "MANIFEST";

BundleFolder ReadManifest(const std::string& path) {
  BundleFolder bundle{path};
  bool has_version = false;
  ForEachLine(bundle / kManifest, [&](const std::string& line) {
    const auto [key, value] = SplitFirstWord(line);
    if (!std::exchange(has_version, true)) {
      if (key != "jebena-bundle") Fail("this is not the manifest of a bundle");
      if (Parse<int>(value) != kBundleVersion) {
        Fail("the bundle has version {}, and this program reads version {}; use a newer Jebena", value,
             kBundleVersion);
      }
    } else if (key == "kind") {
      bundle.kind = value;
    } else if (key == "file") {
      bundle.files.push_back(value);
    } else {
      Fail("expected 'kind' or 'file', found {}", Excerpt(key));
    }
  });
  if (bundle.kind.empty()) Fail("{} names no kind of model; export it again", bundle / kManifest);
  return bundle;
}

void CheckReplaceable(const std::string& path) {
  if (!fs::exists(path) || (fs::is_directory(path) && fs::is_empty(path))) return;
  if (!FileExists(path + "/" + kManifest)) Fail("{} exists and is not a bundle; name a new folder", path);
  const BundleFolder old = ReadManifest(path);
  for (const auto& entry : fs::recursive_directory_iterator(path)) {
    const std::string name = entry.path().lexically_relative(path);
    if (!entry.is_directory() && name != kManifest && !old.Has(name))
      Fail("{} is not part of the bundle, and would be lost; move it, or name a new folder", old / name);
  }
}

}  // namespace

BundleFolder BundleFolder::Open(const std::string& path) {
  if (!FileExists(path)) Fail("there is no bundle {}", path);
  if (!FileExists(path + "/" + kManifest))
    Fail("{0} is not a bundle; if it is a model's folder, run: jebena export {0} BUNDLE", ShellQuote(path));
  BundleFolder bundle = ReadManifest(path);
  for (const std::string& name : bundle.files) {
    if (!FileExists(bundle / name)) Fail("{} is missing; copy the whole bundle again", bundle / name);
  }
  return bundle;
}

bool BundleFolder::Has(const std::string& name) const { return std::ranges::count(files, name) > 0; }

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
  staged_.files.push_back(name);
  MakeFolder(fs::path(staged_ / name).parent_path());
  return staged_ / name;
}

void BundleWriter::Copy(const std::string& source, const std::string& name) {
  std::error_code error;
  fs::copy_file(source, Add(name), error);
  if (error) Fail("cannot copy {} into {}: {}", source, target_, error.message());
}

void BundleWriter::Write(const std::string& name, std::string_view bytes) { WriteFile(Add(name), bytes); }

void BundleWriter::Commit() {
  std::string manifest = fmt::format("jebena-bundle {}\nkind {}\n", kBundleVersion, staged_.kind);
  for (const std::string& name : staged_.files) manifest += "file " + name + "\n";
  WriteFile(staged_ / kManifest, manifest);
  if (fs::exists(target_)) fs::rename(target_, scratch_ + "/old");
  fs::rename(staged_.path, target_);
}

}  // namespace jebena
