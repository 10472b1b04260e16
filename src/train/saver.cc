#include "train/saver.h"

#include "base/log.h"

namespace jebena {

void Saver::SaveIfDue() {
  StopIfAsked();
  if (interval_ == 0 || since_save_.Seconds() < interval_) return;
  Log("Saved {}", save_());
  since_save_ = Stopwatch();
}

void Saver::StopIfAsked() {
  if (!saves() || !StopSignals::received()) return;
  Log("Saved {}; give the same command again to go on", save_());
  StopSignals::Obey();
}

}  // namespace jebena
