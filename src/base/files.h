// Kaldi's extended file names. To read: a path, "-", "command |" or "path:offset". To write: a path, "-"
// or "| command". The name of a file that exists means that file, however it is spelled.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace jebena {

class ShellCommand;
class StagedFile;

class Input {
 public:
  explicit Input(const std::string& name);
  // Without Close, a producing command is ended and its status is not looked at.
  ~Input();

  const std::string& name() const { return name_; }
  ReadBuffer& buffer() { return *buffer_; }
  // Moves to another offset if `name` is a place in the file that is open; false otherwise.
  bool MoveTo(const std::string& name);
  std::string ReadAll();

  // Lets a producing command run to its end, and throws if it failed.
  void Close();
  // For a reader that met bad data: if the data ended because its command failed, throws that instead.
  void BlameProducer();

 private:
  std::string name_, path_;
  std::unique_ptr<ShellCommand> command_;
  FileDescriptor file_;
  std::unique_ptr<ReadBuffer> buffer_;
};

// A file appears at Commit, whole, or not at all. That includes the file of "| command > path".
class Output {
 public:
  explicit Output(const std::string& name);
  ~Output();

  const std::string& name() const { return name_; }
  WriteBuffer& buffer() { return *buffer_; }
  // Whether somebody may be waiting for the bytes as they come.
  bool is_stream() const;
  void Write(std::string_view bytes);
  void Flush() { buffer_->pubsync(); }
  void Commit();

 private:
  class CommandBuffer;

  std::string name_;
  std::unique_ptr<StagedFile> file_;
  FileDescriptor pipe_;
  std::unique_ptr<ShellCommand> command_;
  std::unique_ptr<WriteBuffer> buffer_;
};

std::string ReadFile(const std::string& name);
void WriteFile(const std::string& name, std::string_view bytes);
bool FileExists(const std::string& path);
// The paths of "a,b". A comma divides them unless it is part of a name that exists.
std::vector<std::string> SplitPaths(std::string_view list);
// With any missing parents.
void MakeFolder(const std::string& path);

}  // namespace jebena
