// The loop of every training: of a chain job, of a training by epochs, and of each job in a round of one.
#pragma once

#include "base/function_ref.h"
#include "train/saver.h"

namespace jebena {

// fetch() gives a future batch, which tests false when there are no more.
// step(batch, seconds) learns from one that was awaited for so long, and says whether the result is worth a
// checkpoint. It is not after a skipped batch: a model that is blowing up should not become the last one.
// review() is for what may take long between steps, such as validating; it comes after any checkpoint.
//
// A signal is heard while waiting and after each step.
template <class Fetch, class Step>
void RunTrainingLoop(
    Saver& saver, const Fetch& fetch, const Step& step, FunctionRef<void()> review = [] {}) {
  while (true) {
    const Stopwatch waiting;
    const auto batch = saver.Await(fetch());
    if (!batch) return;
    step(batch, waiting.Seconds()) ? saver.SaveIfDue() : saver.StopIfAsked();
    review();
  }
}

}  // namespace jebena
