// The record of a claim, which all of a user's runners on this machine can see: a file in a private folder,
// locked by its holder. The kernel drops the lock when the last holder dies, and the next reader removes the
// file.
#pragma once

#include "base/descriptor.h"
#include "jobs/claims.h"

namespace jebena {

class Lease {
 public:
  // Gives the claim its ticket, and so its place in the queue.
  explicit Lease(Claim claim);

  // A waiter that stops asking, as after Ctrl-Z, is passed over until it asks again. A granted lease lasts
  // until this object, and its copies in forked processes, are gone.
  Verdict Ask();

 private:
  std::string folder_;
  Claim claim_;
  FileDescriptor record_;
};

}  // namespace jebena
