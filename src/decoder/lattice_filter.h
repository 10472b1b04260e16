// The loops of the programs that change or read each lattice of a table.
#pragma once

#include <string>

#include "base/log.h"
#include "base/thread_pool.h"
#include "decoder/lattice_ops.h"
#include "table/table.h"
#include "wfst/lattice.h"
#include "wfst/structure.h"

namespace jebena {

// Enough entries to keep so many threads busy. False at the end.
template <class T>
bool NextBatch(SequentialReader<T>& reader, int threads, std::vector<Entry<T>>& batch) {
  batch.clear();
  for (std::optional<Entry<T>> entry; std::ssize(batch) < 8 * threads - 7 && (entry = reader.Next());)
    batch.push_back(std::move(*entry));
  return !batch.empty();
}

// `change` turns an Input, or a key and an Input, into a lattice of either kind. A result without states is
// counted and not written.
template <class Input, class Change>
void FilterLattices(const std::string& rspecifier, const std::string& wspecifier, const Change& change,
                    int threads = 1) {
  const auto changed = [&](Entry<Input>& entry) {
    if constexpr (std::is_invocable_v<Change, Input>) {
      return change(std::move(entry.value));
    } else {
      return change(entry.key, std::move(entry.value));
    }
  };
  using Result = std::invoke_result_t<decltype(changed), Entry<Input>&>;
  if (threads < 1) Fail("--num-threads must be at least 1");
  ThreadPool pool(threads);
  TableWriter<Result> writer(wspecifier);
  SequentialReader<Input> reader(rspecifier);
  int done = 0, failed = 0;
  for (std::vector<Entry<Input>> batch; NextBatch(reader, threads, batch);) {
    std::vector<Result> results(batch.size());
    pool.Run(static_cast<int>(batch.size()), [&](int i, int) {
      results[i] = InContext("utterance " + batch[i].key, [&] { return changed(batch[i]); });
    });
    for (size_t i = 0; i < batch.size(); ++i) {
      const bool has_path = results[i].start != kNoState;
      has_path ? writer.Write(batch[i].key, results[i]) : Warn("The lattice of {} has no path", batch[i].key);
      ++(has_path ? done : failed);
    }
  }
  Log("Done {} lattices, failed for {}", done, failed);
  if (done == 0) Fail("{} has no lattice with a path", rspecifier);
  writer.Commit();
}

// Calls use(key, lattice) with each lattice connected and sorted. One without a path is counted and left out.
template <class Use>
void ForEachLattice(const std::string& rspecifier, const Use& use) {
  int done = 0, failed = 0;
  for (Entry<CompactLattice>& entry : SequentialReader<CompactLattice>(rspecifier)) {
    Connect(entry.value);
    if (entry.value.start == kNoState) {
      Warn("The lattice of {} has no path", entry.key);
      ++failed;
      continue;
    }
    InContext("utterance " + entry.key, [&] {
      SortLattice(entry.value);
      use(entry.key, std::move(entry.value));
    });
    ++done;
  }
  Log("Done {} lattices, failed for {}", done, failed);
  if (done == 0) Fail("{} has no lattice with a path", rspecifier);
}

}  // namespace jebena
