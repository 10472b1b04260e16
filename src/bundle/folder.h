// The folder of an exported model. Its MANIFEST has the lines
//
//   jebena-bundle VERSION
//   kind chain|letters|whisper|vosk|onnx|huggingface
//   file NAME HASH                   for each of the other files; version 1 has no hash
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/log.h"
#include "base/options.h"
#include "base/plain_path.h"
#include "base/text.h"

namespace jebena {

struct BundleFolder {
  // Throws unless this version can read it, and all its files are there as they were written. Those in conf/
  // may have been edited.
  static BundleFolder Open(const std::string& path);

  bool Has(const std::string& name) const { return files.contains(name); }
  // The one way to a file of the bundle, which the manifest must list.
  PlainPath File(const std::string& name) const;
  // `Settings` has Register(Options&).
  template <class Settings>
  void ReadSettings(const std::string& name, Settings& settings) const {
    Options options("", {});
    settings.Register(options);
    options.ReadConfig(File(name).name());
  }

  std::string path, kind = {};
  std::map<std::string, std::string> files = {};  // With their hashes.
};

// The bundle appears at Commit, whole, or not at all.
class BundleWriter {
 public:
  // Refuses a folder that holds anything but an earlier export. One that may have been edited is moved aside.
  BundleWriter(const std::string& path, const std::string& kind);
  BundleWriter(const BundleWriter&) = delete;
  ~BundleWriter();

  void Copy(const std::string& source, const std::string& name);
  void Write(const std::string& name, std::string_view bytes);
  // The path at which the caller is to write it.
  std::string Add(const std::string& name);
  // What has been added so far.
  const BundleFolder& staged() const { return staged_; }
  void Commit();

 private:
  std::string target_, scratch_;
  BundleFolder staged_;
};

// For a command line from the log of a run, which may have --config.
template <class Settings>
void ApplyOptions(std::vector<std::string> words, Settings& settings) {
  words.insert(words.end(), {"--print-args=false", fmt::format("--verbose={}", Verbosity())});
  Options options("", std::move(words));
  settings.Register(options);
  options.Parse(0);
}

// All of them, so that no later change of a default changes the bundle.
template <class Settings>
std::string FormatOptions(Settings settings) {
  Options options("", {});
  settings.Register(options);
  return Join(options.Defaults(), "\n") + "\n";
}

}  // namespace jebena
