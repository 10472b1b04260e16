#include "device/profile.h"

#include "base/log.h"

namespace jebena {

Profile::~Profile() {
  const double total = open_.Seconds();
  operations_["(reading, planning, the rest)"] = {1, total - charged_};
  LogAccounts(operations_, total);
  Log("Profile: Gemm by rows, columns and depth. A ' marks a transposed factor, and n the rows of the "
      "first.");
  LogAccounts(products_, total);
}

Profile::Account Profile::Charge(std::string_view name, double flops, FunctionRef<void()> work) {
  const double before = charged_;
  const Stopwatch watch;
  work();
  // A device waits only for results, so it is asked for one.
  float result = 0;
  device_.Download(marker_.view(), {&result, 1, 1});
  device_.Synchronize();
  const Account call{1, watch.Seconds() - (charged_ - before), flops};
  charged_ += call.seconds;
  operations_[std::string(name)].Add(call);
  return call;
}

void Profile::TimeProducts(Transpose op_a, Transpose op_b, std::span<const GemmOperands> batch,
                           FunctionRef<void()> work) {
  double flops = 0;
  for (const auto& [a, b, c] : batch) flops += 2.0 * a.rows() * a.cols() * c.cols();
  const int inner = batch[0].a.cols(), cols = batch[0].c.cols();
  const char* mark = op_b ? "'" : "";
  products_[op_a ? fmt::format("A'B{} {} x {} x n", mark, inner, cols)
                 : fmt::format("AB{} n x {} x {}", mark, cols, inner)]
      .Add(Charge("Gemm", flops, work));
}

// The dearest first, down to a thousandth of the total.
void Profile::LogAccounts(const Accounts& accounts, double total) {
  std::vector<std::pair<std::string, Account>> rows(accounts.begin(), accounts.end());
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second.seconds; });
  for (const auto& [name, account] : rows) {
    if (account.seconds < total / 1000) break;
    Log("Profile: {:<32} {:>7} calls {:>8.3f} s {:>5.1f}%{}", name, account.calls, account.seconds,
        100 * account.seconds / total,
        account.flops > 0 ? fmt::format(" {:>7.1f} GFLOP/s", account.flops / account.seconds / 1e9) : "");
  }
}

}  // namespace jebena
