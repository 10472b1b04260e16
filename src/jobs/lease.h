// The record of a claim, which all of a user's runners on this machine can see: a file in a private folder,
// locked by its holder. The kernel drops the lock when the last holder dies, and the next reader removes the
// file.
#pragma once

#include "base/descriptor.h"
#include "jobs/claims.h"

namespace jebena {

class Lease {
 public:
  // Takes a place in the queue.
  Lease();

  // A waiter that stops asking, as after Ctrl-Z, is passed over until it asks again. A granted lease lasts
  // until this object, and its copies in forked processes, are gone.
  Verdict Ask(Claim claim);

 private:
  std::string folder_, ticket_;
  FileDescriptor record_;
};

}  // namespace jebena
