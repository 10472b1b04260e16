// The accounts of --profile. Timing makes a GPU wait after each operation.
#pragma once

#include <map>

#include "base/progress.h"
#include "device/device.h"

namespace jebena {

class Profile {
 public:
  explicit Profile(Device& device) : device_(device) {}
  Profile(const Profile&) = delete;
  // Logs the accounts.
  ~Profile();

  void Time(std::string_view name, FunctionRef<void()> work) { Charge(name, 0, work); }
  // A batch counts as one product, under the shape of the first.
  void TimeProducts(Transpose op_a, Transpose op_b, std::span<const GemmOperands> batch,
                    FunctionRef<void()> work);

 private:
  struct Account {
    void Add(const Account& other) {
      *this = {calls + other.calls, seconds + other.seconds, flops + other.flops};
    }

    int64_t calls = 0;
    double seconds = 0, flops = 0;
  };
  using Accounts = std::map<std::string, Account>;

  Account Charge(std::string_view name, double flops, FunctionRef<void()> work);
  static void LogAccounts(const Accounts& accounts, double total);

  Device& device_;
  DeviceMatrix marker_{device_, 1, 1};
  Stopwatch open_;
  double charged_ = 0;  // Seconds, to all accounts together.
  Accounts operations_, products_;
};

}  // namespace jebena
