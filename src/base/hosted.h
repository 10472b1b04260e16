// For work inside somebody else's program, which we must leave as we found it.
#pragma once

#include <mutex>

namespace jebena {

// While one exists, its thread prints nothing and starts no threads, and a broken invariant throws.
class Hosted {
 public:
  Hosted();
  Hosted(const Hosted&) = delete;
  ~Hosted();

  static bool Now();
};

// A setting of another library that holds for the whole process. It is ours while any thread has one of
// these. `Exchange` sets a value and returns the one before.
template <class Value, Value (*Exchange)(Value)>
class BorrowedSetting {
 public:
  explicit BorrowedSetting(Value ours) {
    const std::lock_guard lock(mutex_);
    if (users_++ == 0) theirs_ = Exchange(ours);
  }
  BorrowedSetting(const BorrowedSetting&) = delete;
  ~BorrowedSetting() {
    const std::lock_guard lock(mutex_);
    if (--users_ == 0) Exchange(theirs_);
  }

 private:
  static inline std::mutex mutex_;
  static inline int users_ = 0;
  static inline Value theirs_;
};

}  // namespace jebena
