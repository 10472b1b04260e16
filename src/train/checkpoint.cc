#include "train/checkpoint.h"

#include <boost/crc.hpp>

#include "base/files.h"
#include "base/log.h"
#include "table/codec.h"

namespace jebena {
namespace {

constexpr int kCheckpointVersion = 1;

// The file ends with the CRC of all that comes before.
bool IsWhole(const std::string& file) {
  Input input(file);
  Digest digest;
  Writer out = digest.writer();
  constexpr size_t kBlock = 1 << 15, kCrc = sizeof(uint32_t);
  for (std::string block(kBlock, 0);;) {
    const std::string_view ahead = input.buffer().Peek(kBlock + kCrc);
    if (ahead.size() < kCrc) return false;
    Reader in(&input.buffer(), true);
    if (ahead.size() == kCrc) return in.Raw<uint32_t>() == digest.value();
    const size_t count = ahead.size() - kCrc;
    in.Bytes(block.data(), count);
    out.RawArray(block.data(), count);
  }
}

// Passes bytes on, and through a digest.
class DigestingBuffer : public std::streambuf {
 public:
  explicit DigestingBuffer(std::streambuf* sink) : sink_(sink) {}
  uint32_t value() const { return digest_.value(); }

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    digest_.writer().RawArray(bytes, count);
    return sink_->sputn(bytes, count);
  }

  std::streambuf* sink_;
  Digest digest_;
};

}  // namespace

struct Digest::State {
  boost::crc_32_type crc;
};

Digest::Digest() : state_(std::make_unique<State>()) {}
Digest::~Digest() = default;
uint32_t Digest::value() const { return state_->crc.checksum(); }

std::streamsize Digest::xsputn(const char* bytes, std::streamsize count) {
  state_->crc.process_bytes(bytes, count);
  return count;
}

void Checkpoint::Save(ChainTrainer& trainer, Position position) const {
  Output output(file);
  DigestingBuffer buffer(&output.buffer());
  Writer out = BeginWriting(&buffer, Framing::kMarked, true);
  out.Token("<JebenaCheckpoint>").Int(kCheckpointVersion).Token("<Job>").Unsigned(job_digest);
  out.Token("<Position>").Int(position.minibatches).Unsigned(position.digest);
  trainer.Save(out);
  out.Token("</JebenaCheckpoint>").Raw(buffer.value());
  output.Commit();
}

std::optional<Checkpoint::Position> Checkpoint::Restore(ChainTrainer& trainer) const {
  if (!FileExists(file)) return std::nullopt;
  std::optional<Position> position;
  if (!IsWhole(file)) {
    Warn("{} is damaged; starting from the beginning", file);
    return position;
  }
  ReadFileWith(file, [&](Reader& in) {
    in.Expect("<JebenaCheckpoint>");
    if (const int version = in.Int(); version != kCheckpointVersion) {
      Fail("this checkpoint has version {}, from a later Jebena; use that, or remove the file", version);
    }
    in.Expect("<Job>");
    if (in.Unsigned() != job_digest) {
      return Warn("{} was made from another network, graph or options; starting from the beginning", file);
    }
    in.Expect("<Position>");
    position = Position{in.Count(), in.Unsigned()};
    trainer.Restore(in);
    in.Expect("</JebenaCheckpoint>");
  });
  return position;
}

}  // namespace jebena
