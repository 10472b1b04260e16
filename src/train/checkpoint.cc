#include "train/checkpoint.h"

#include "base/files.h"
#include "base/log.h"
#include "table/codec.h"

namespace jebena {
namespace {

constexpr int kCheckpointVersion = 1;

}  // namespace

void Checkpoint::Save(ExampleFeeder& trainer, Position position) const {
  WriteCheckedFile(file, [&](Writer& out) {
    out.Token("<JebenaCheckpoint>").Int(kCheckpointVersion).Token("<Job>").Unsigned(job_digest);
    out.Token("<Position>").Int(position.minibatches).Unsigned(position.digest);
    trainer.Save(out);
    out.Token("</JebenaCheckpoint>");
  });
}

std::optional<Checkpoint::Position> Checkpoint::Restore(ExampleFeeder& trainer) const {
  if (!FileExists(file)) return std::nullopt;
  std::optional<Position> position;
  if (!IsWhole(file)) {
    Warn("{} is damaged; starting from the beginning", file);
    return position;
  }
  ReadFileWith(file, [&](Reader& in) {
    ExpectVersion(in, "<JebenaCheckpoint>", kCheckpointVersion);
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
