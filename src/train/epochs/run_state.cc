#include "train/epochs/run_state.h"

#include "table/codec.h"

namespace jebena {

RunState RunState::Read(Reader& in) {
  RunState state;
  state.settings = RunSettings::Read(in);
  in.Expect("<Position>");
  for (int* count : {&state.epoch, &state.batch, &state.updates}) *count = in.Count();
  state.last_round = in.Int();
  state.of_epoch = Tally::Read(in);
  state.last_epoch_loss = in.Double();
  state.dev = DevWatch::Read(in);
  state.dev_errors = Codec<std::vector<double>>::Read(in);
  in.Expect("<Time>");
  state.seconds = in.Double();
  state.pace = {in.Count(), in.Double(), in.Double(), in.Double()};
  return state;
}

void RunState::Write(Writer& out) const {
  settings.Write(out);
  out.Token("<Position>").Int(epoch).Int(batch).Int(updates).Int(last_round);
  of_epoch.Write(out);
  dev.Write(out.Double(last_epoch_loss));
  Codec<std::vector<double>>::Write(out, dev_errors);
  out.Token("<Time>").Double(seconds);
  out.Int(pace.first_update).Double(pace.first_second).Double(pace.validating).Double(pace.per_validation);
}

}  // namespace jebena
