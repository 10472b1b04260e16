#include "jobs/claims.h"

#include "jobs/machine.h"
#include "support/support.h"

namespace jebena {
namespace {

Machine EightCores() {
  Machine machine;
  machine.cores = machine.own_cores = 8;
  machine.memory = 1000;
  machine.gpus = {"0", "1"};
  return machine;
}

TEST(Machine, JobsFillItWithoutPassingIt) {
  using ::testing::Pair;
  const auto share = [](std::vector<std::string> words, int spare_cores = 8) {
    words.insert(words.end(), {"JOB.log", "true"});
    const JobRequest request = JobRequest::Parse(words);
    return std::pair(JobsAtOnce(request, EightCores()), ThreadsFor(request, EightCores(), spare_cores));
  };
  EXPECT_THAT(share({}), Pair(1, 8));
  EXPECT_THAT(share({}, 5), Pair(1, 5));
  EXPECT_THAT(share({"JOB=1:3"}), Pair(3, 2));
  EXPECT_THAT(share({"JOB=1:20"}), Pair(8, 1));
  EXPECT_THAT(share({"JOB=1:20", "--num-threads=3"}), Pair(2, 3));
  EXPECT_THAT(share({"JOB=1:20", "--num-threads=9"}), Pair(1, 8));
  EXPECT_THAT(share({"JOB=1:20", "--max-jobs-run=2"}), Pair(2, 4));
  EXPECT_THAT(share({"JOB=1:20", "--gpu=1"}), Pair(2, 4));
  EXPECT_THAT(share({"JOB=1:20", "--mem=250"}), Pair(4, 2));
}

TEST(Claim, SurvivesItsRecord) {
  Claim claim = ClaimFor(JobRequest::Parse({"--gpu=1", "--mem=5G", "log", "true"}), EightCores());
  claim.log = "a \"b\"\n.log";
  const Claim read = Claim::Parse(claim.Format() + "the end of an older record").value();
  EXPECT_EQ(read.Format(), claim.Format());
  EXPECT_EQ(read.log, claim.log);
  EXPECT_FALSE(Claim::Parse(claim.Format().substr(0, 20)));
}

// Claims come, ask and go at random.
TEST(Judge, NeverGivesOutTooMuchAndServesEverybody) {
  Random random(1, "claims");
  std::vector<Claim> claims;
  int made = 0, most_held = 0;
  for (int step = 0; step < 20000 && (made < 200 || !claims.empty()); ++step) {
    if (made < 200 && claims.size() < 8) {
      JobRequest request;
      request.gpus = random.Below(5) / 2;
      request.memory_bytes = 300 * random.Below(4);
      request.threads = random.Below(6);
      claims.push_back(ClaimFor(request, EightCores()));
      claims.back().ticket = std::to_string(1000 + made++);
    }
    const auto chosen = claims.begin() + random.Below(claims.size());
    const Claim claim = *chosen;
    const auto place = claims.erase(chosen);
    if (claim.awaits != Awaits::kNothing) claims.insert(place, Judge(claim, claims).claim);

    int64_t cores = 0, memory = 0;
    int held = 0;
    std::vector<std::string> devices;
    for (const Claim& holder : claims) {
      if (holder.awaits != Awaits::kNothing) continue;
      ASSERT_EQ(holder.devices.size(), holder.gpus);
      devices.insert(devices.end(), holder.devices.begin(), holder.devices.end());
      cores += holder.cores;
      memory += holder.memory;
      most_held = std::max(most_held, ++held);
    }
    ASSERT_LE(cores, 8);
    ASSERT_LE(memory, 1000);
    ASSERT_THAT(devices, ::testing::IsSubsetOf({"0", "1"}));
  }
  EXPECT_TRUE(claims.empty());
  EXPECT_GE(most_held, 3);
}

}  // namespace
}  // namespace jebena
