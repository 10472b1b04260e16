#include "train/epochs/event_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <boost/crc.hpp>
#include <chrono>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/protobuf.h"

namespace jebena {
namespace {

constexpr std::string_view kEventFilePrefix = "events.out.tfevents.", kEventFileSuffix = ".jebena";

// The numbers of the fields that we write, by message.
enum EventField { kWallTime = 1, kStep = 2, kFileVersion = 3, kSummary = 5, kSessionLog = 7 };
enum SummaryField { kSummaryValue = 1 };
enum ValueField { kTag = 1, kSimpleValue = 2 };
enum SessionField { kStatus = 1 };
constexpr int kStatusStart = 1;

using protobuf::BytesOf, protobuf::Field;

// The checksum is Castagnoli's CRC, rotated and offset.
std::string WithChecksum(const std::string& bytes) {
  boost::crc_optimal<32, 0x1edc6f41, 0xffffffff, 0xffffffff, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return bytes + BytesOf<uint32_t>(std::rotr<uint32_t>(crc.checksum(), 15) + 0xa282ead8);
}

double WallTime() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

EventFile::EventFile(std::string path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_CREAT | O_WRONLY | O_APPEND | O_CLOEXEC, 0666)) {
  if (!file_.is_open()) FailWithErrno("cannot create {}", path_);
}

EventFile EventFile::Begin(const std::string& folder, int first_step) {
  MakeFolder(folder);
  // TensorBoard reads the files in the order of their names.
  EventFile file(fmt::format("{}/{}{:.6f}{}", folder, kEventFilePrefix, WallTime(), kEventFileSuffix));
  file.AddEvent(0, Field(kFileVersion, std::string("brain.Event:2")));
  file.AddEvent(first_step, Field(kSessionLog, Field(kStatus, kStatusStart)));
  return file;
}

EventFile EventFile::Continue(const std::string& folder, int first_step) {
  MakeFolder(folder);
  std::string newest;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kEventFilePrefix) && name.ends_with(kEventFileSuffix))
      newest = std::max(newest, name);
  }
  return newest.empty() ? Begin(folder, first_step) : EventFile(folder + "/" + newest);
}

void EventFile::AddScalar(const std::string& tag, int step, double value) {
  const std::string scalar = Field(kTag, tag) + Field(kSimpleValue, static_cast<float>(value));
  AddEvent(step, Field(kSummary, Field(kSummaryValue, scalar)));
}

void EventFile::AddEvent(int step, const std::string& what) {
  const std::string event = Field(kWallTime, WallTime()) + Field(kStep, step) + what;
  const std::string record = WithChecksum(BytesOf<uint64_t>(event.size())) + WithChecksum(event);
  if (write(file_.number(), record.data(), record.size()) != std::ssize(record)) {
    FailWithErrno("cannot write to {}", path_);
  }
}

}  // namespace jebena
