#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/shell.h"
#include "base/staged_file.h"
#include "base/text.h"

namespace jebena {
namespace {

struct Place {
  std::string path;
  int64_t offset = 0;
};

// Even a link that leads nowhere.
bool IsOnDisk(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0;
}

Place SplitOffset(const std::string& name) {
  const size_t colon = name.find_last_not_of("0123456789");
  if (colon == std::string::npos || name[colon] != ':' || colon + 1 == name.size()) return {name};
  return {name.substr(0, colon), Parse<int64_t>(name.substr(colon + 1))};
}

void RefuseSpecifier(const std::string& name) {
  for (const char* prefix : {"ark:", "scp:", "ark,", "scp,"}) {
    if (name.starts_with(prefix) && name.find(':') != std::string::npos) {
      Fail("'{}' names a table, but this argument is a single file", name);
    }
  }
}

// Takes a final "> path" off a pipeline and returns the path, if the shell would not expand it.
std::string TakeRedirection(std::string& command) {
  const size_t arrow = command.rfind('>');
  if (arrow == std::string::npos || arrow == 0 || !IsSpace(command[arrow - 1])) return "";
  std::string path(Trim(std::string_view(command).substr(arrow + 1)));
  const bool quoted = path.size() > 2 && path.front() == '\'' && path.find('\'', 1) == path.size() - 1;
  if ((!quoted && ShellQuote(path) != path) || PipelineStages(command).empty()) return "";
  command.resize(arrow);
  return quoted ? path.substr(1, path.size() - 2) : path;
}

}  // namespace

Input::Input(const std::string& name) {
  const bool plain = name != "-" && IsOnDisk(name);
  name_ = plain ? name : Trim(name);
  if (!plain) RefuseSpecifier(name_);
  if (name_.empty()) Fail("the name of an input file is empty");
  if (!plain && name_.starts_with('|'))
    Fail("cannot read from '{}': a command to read from ends with |", name_);
  if (name_ == "-") {
    name_ = "standard input";
    buffer_ = std::make_unique<ReadBuffer>(STDIN_FILENO);
  } else if (!plain && name_.ends_with('|')) {
    Pipe pipe;
    command_ = std::make_unique<ShellCommand>(name_.substr(0, name_.size() - 1),
                                              ShellCommand::Setup{.output = pipe.write_end.number()});
    file_ = std::move(pipe.read_end);
    buffer_ = std::make_unique<ReadBuffer>(file_.number());
  } else {
    const Place place = plain ? Place{name_} : SplitOffset(name_);
    file_ = FileDescriptor(open(place.path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status {};
    if (!file_.is_open() || fstat(file_.number(), &status) != 0) FailWithErrno("cannot open {}", place.path);
    if (S_ISDIR(status.st_mode)) Fail("{} is a folder, not a file", place.path);
    if (S_ISREG(status.st_mode)) path_ = place.path;
    buffer_ = std::make_unique<ReadBuffer>(file_.number());
    buffer_->Seek(place.offset);
  }
}

Input::~Input() = default;

bool Input::MoveTo(const std::string& name) {
  const Place place = SplitOffset(name);
  if (path_.empty() || place.path != path_) return false;
  name_ = name;
  buffer_->Seek(place.offset);
  return true;
}

std::string Input::ReadAll() {
  std::string bytes;
  char block[1 << 14];
  while (const std::streamsize got = buffer_->sgetn(block, sizeof block)) bytes.append(block, got);
  return bytes;
}

void Input::Close() {
  if (!command_) return;
  char block[1 << 14];
  while (buffer_->sgetn(block, sizeof block) > 0) {
  }
  std::exchange(command_, nullptr)->Finish();
}

void Input::BlameProducer() {
  if (buffer_->reached_end()) Close();
}

// Turns a broken pipe into the error of the command behind it.
class Output::CommandBuffer : public WriteBuffer {
 public:
  explicit CommandBuffer(Output& output)
      : WriteBuffer(output.pipe_.number(), output.name_), output_(output) {}

 protected:
  int sync() override {
    try {
      return WriteBuffer::sync();
    } catch (const ReaderLeft&) {
      output_.pipe_.Close();
      output_.command_->Finish();
      Fail("'{}' ended before it had read everything", output_.name_);
    }
  }

 private:
  Output& output_;
};

Output::Output(const std::string& name) {
  const bool plain = IsOnDisk(name) || (name.starts_with('|') && IsOnDisk(name.substr(0, name.find('/'))));
  name_ = plain ? name : Trim(name);
  if (!plain) RefuseSpecifier(name_);
  if (name_.empty()) Fail("the name of an output file is empty");
  if (!plain && name_.ends_with('|'))
    Fail("cannot write to '{}': a command to write to begins with |", name_);
  if (name_ == "-") {
    name_ = "standard output";
    buffer_ = std::make_unique<WriteBuffer>(STDOUT_FILENO, name_);
  } else if (!plain && name_.starts_with('|')) {
    std::string command = name_.substr(1);
    const std::string path = TakeRedirection(command);
    if (!path.empty()) file_ = std::make_unique<StagedFile>(path);
    Pipe pipe;
    command_ = std::make_unique<ShellCommand>(
        command,
        ShellCommand::Setup{.input = pipe.read_end.number(), .output = file_ ? file_->descriptor() : -1});
    pipe_ = std::move(pipe.write_end);
    buffer_ = std::make_unique<CommandBuffer>(*this);
  } else {
    file_ = std::make_unique<StagedFile>(name_);
    buffer_ = std::make_unique<WriteBuffer>(file_->descriptor(), name_);
  }
}

Output::~Output() = default;

bool Output::is_stream() const { return command_ || !file_ || file_->is_direct(); }

void Output::Write(std::string_view bytes) {
  buffer_->sputn(bytes.data(), static_cast<std::streamsize>(bytes.size()));
}

void Output::Commit() {
  Flush();
  pipe_.Close();
  if (command_) command_->Finish();
  if (file_) file_->Commit();
}

std::string ReadFile(const std::string& name) {
  Input input(name);
  std::string bytes = input.ReadAll();
  input.Close();
  return bytes;
}

void WriteFile(const std::string& name, std::string_view bytes) {
  Output output(name);
  output.Write(bytes);
  output.Commit();
}

bool FileExists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::vector<std::string> SplitPaths(std::string_view list) {
  std::vector<std::string> paths;
  while (!list.empty()) {
    std::string path(list);
    while (path.find(',') != path.npos && !FileExists(path)) path.resize(path.rfind(','));
    list.remove_prefix(std::min(path.size() + 1, list.size()));
    paths.push_back(std::move(path));
  }
  return paths;
}

void MakeFolder(const std::string& path) {
  std::error_code failure;
  if (!path.empty()) std::filesystem::create_directories(path, failure);
  if (failure) Fail("cannot create the folder {}: {}", path, failure.message());
}

}  // namespace jebena
