#include "base/memory.h"

#include "base/cores.h"
#include "support/support.h"

namespace jebena {
namespace {

TEST(Memory, ParsesAmounts) {
  EXPECT_EQ(ParseBytes("700M"), 700 << 20);
  EXPECT_EQ(ParseBytes("1.5gb"), 1536 << 20);
  EXPECT_EQ(ParseBytes("2 KiB"), 2048);
  for (const char* bad : {"", "M", "-1G", "lots", "nan", "1e30T"})
    EXPECT_REFUSED(ParseBytes(bad), "such as 700M");
  EXPECT_EQ(ParseBytes(FormatBytes((700 << 20) - 1)), 700 << 20);
}

TEST(Memory, TheTightestControlGroupBinds) {
  const ScratchFolder root;
  root.Put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
  EXPECT_EQ(FreeMemory(root.path()), 8000 * 1024);

  root.Put("proc/self/cgroup", "0::/jobs/7\n");
  root.Put("sys/fs/cgroup/jobs/7/memory.max", "max\n");
  root.Put("sys/fs/cgroup/jobs/memory.max", "5000\n");
  root.Put("sys/fs/cgroup/jobs/memory.current", "3000\n");
  root.Put("sys/fs/cgroup/jobs/memory.stat", "anon 2500\ninactive_file 500\n");
  EXPECT_EQ(FreeMemory(root.path()), 2500);

  root.Put("proc/self/cgroup", "5:cpu:/other\n4:memory:/old\n");
  root.Put("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "900\n");
  root.Put("sys/fs/cgroup/memory/old/memory.usage_in_bytes", "100\n");
  EXPECT_EQ(FreeMemory(root.path()), 800);
}

TEST(Cores, FollowAQuotaOnAnyAncestorOfEitherVersion) {
  const ScratchFolder root;
  if (AllowedCores(root.path()).count == 1) GTEST_SKIP() << "a quota would not show on one core";
  for (const char* folder : {"proc/self", "sys/fs/cgroup/jobs/7", "sys/fs/cgroup/cpu/old"})
    MakeFolder(root / folder);
  root.Put("proc/self/cgroup", "0::/jobs/7\n");
  root.Put("sys/fs/cgroup/jobs/7/cpu.max", "max 100000\n");
  EXPECT_GT(AllowedCores(root.path()).count, 1);
  root.Put("sys/fs/cgroup/jobs/cpu.max", "50000 100000\n");
  EXPECT_EQ(AllowedCores(root.path()).count, 1);

  root.Put("proc/self/cgroup", "3:cpu,cpuacct:/old\n");
  root.Put("sys/fs/cgroup/cpu/old/cpu.cfs_period_us", "100000\n");
  root.Put("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "-1\n");
  EXPECT_GT(AllowedCores(root.path()).count, 1);
  root.Put("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "100000\n");
  EXPECT_EQ(AllowedCores(root.path()).count, 1);
}

}  // namespace
}  // namespace jebena
