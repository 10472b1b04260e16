// The loops of the programs that change or read each lattice of a table.
#pragma once

#include <string>

#include "base/log.h"
#include "decoder/lattice_ops.h"
#include "table/table.h"
#include "wfst/lattice.h"
#include "wfst/structure.h"

namespace jebena {

// `change` turns an Input into a lattice of either kind. A result without states is counted and not written.
template <class Input, class Change>
void FilterLattices(const std::string& rspecifier, const std::string& wspecifier, const Change& change) {
  TableWriter<std::invoke_result_t<Change, Input>> writer(wspecifier);
  int done = 0, failed = 0;
  for (Entry<Input>& entry : SequentialReader<Input>(rspecifier)) {
    const auto result = InContext("utterance " + entry.key, [&] { return change(std::move(entry.value)); });
    if (result.start == kNoState) {
      Warn("The lattice of {} has no path", entry.key);
      ++failed;
    } else {
      writer.Write(entry.key, result);
      ++done;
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
