#include "train/chain/job_checkpoint.h"

#include "base/files.h"
#include "base/log.h"
#include "table/codec.h"

namespace jebena {
namespace {

constexpr CheckpointKind kOfChainJob = {"<JebenaCheckpoint>", 1};

}  // namespace

void JobCheckpoint::Save(ExampleFeeder& trainer, Position position) const {
  kOfChainJob.Write(file, [&](Writer& out) {
    out.Token("<Job>").Unsigned(job_digest);
    out.Token("<Position>").Int(position.minibatches).Unsigned(position.digest);
    trainer.Save(out);
    out.Token("</JebenaCheckpoint>");
  });
}

std::optional<JobCheckpoint::Position> JobCheckpoint::Restore(ExampleFeeder& trainer) const {
  if (!FileExists(file)) return std::nullopt;
  std::optional<Position> position;
  const bool whole = kOfChainJob.Read(file, [&](Reader& in) {
    in.Expect("<Job>");
    if (in.Unsigned() != job_digest) {
      return Warn("{} was made from another network, graph or options; starting from the beginning", file);
    }
    in.Expect("<Position>");
    position = Position{in.Count(), in.Unsigned()};
    trainer.Restore(in);
    in.Expect("</JebenaCheckpoint>");
  });
  if (!whole) Warn("{} is damaged; starting from the beginning", file);
  return position;
}

}  // namespace jebena
