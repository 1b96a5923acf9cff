#include "core/tensor/machine.h"

#include <filesystem>
#include <map>

#include "core/status/retry.h"
#include "core/tensor/pool_share.h"
#include "tests/core/files/scratch_folder.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

using testing::FieldsAre;
using testing::HasSubstr;

// Of a machine with 1,000 bytes and 8 cores. The files are under /sys/fs/cgroup.
MachineShare ShareWith(const std::string& groups, const std::map<std::string, std::string>& files) {
  const ScratchFolder root;
  const auto write = [&](const std::string& path, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root / path).parent_path());
    root.Write(path, text + "\n");
  };
  write("proc/self/cgroup", groups);
  for (const auto& [path, text] : files) write("sys/fs/cgroup/" + path, text);
  return WithinCgroups({1000, 8}, root.path());
}

TEST(MachineTest, FollowsTheTightestCgroup) {
  EXPECT_THAT(ShareWith("0::/", {{"memory.max", "max"}, {"cpu.max", "max 100000"}}),
              FieldsAre(1000, 8));
  EXPECT_THAT(ShareWith("0::/", {{"memory.max", "600"}, {"cpu.max", "50000 100000"}}),
              FieldsAre(600, 1));
  EXPECT_THAT(ShareWith("0::/pod/box", {{"pod/memory.max", "300"},
                                        {"pod/box/memory.max", "500"},
                                        {"pod/box/cpu.max", "250000 100000"},
                                        {"other/memory.max", "1"}}),
              FieldsAre(300, 3));
}

TEST(MachineTest, ReadsTheFirstVersionToo) {
  const std::string groups = "5:memory:/docker/unseen\n3:cpu,cpuacct:/docker/unseen\n0::/";
  EXPECT_THAT(ShareWith(groups, {{"memory/memory.limit_in_bytes", "400"},
                                 {"cpu,cpuacct/cpu.cfs_quota_us", "200000"},
                                 {"cpu,cpuacct/cpu.cfs_period_us", "100000"}}),
              FieldsAre(400, 2));
  EXPECT_THAT(ShareWith(groups, {{"memory/memory.limit_in_bytes", "9223372036854771712"},
                                 {"cpu,cpuacct/cpu.cfs_quota_us", "-1"},
                                 {"cpu,cpuacct/cpu.cfs_period_us", "100000"}}),
              FieldsAre(1000, 8));
}

TEST(PoolShareTest, RefusesForGoodOnlyWhatWouldNotFitAlone) {
  BufferPool pool(100);
  PoolShare first(pool, {100, 70});
  PoolShare second(pool, {100, 70});
  BufferPtr held = first.Allocate(60).value();
  EXPECT_TRUE(IsRetryable(second.Allocate(60).status()));
  const absl::Status own = first.Allocate(60).status();
  EXPECT_THAT(own, StatusIs(absl::StatusCode::kResourceExhausted, HasSubstr("budget of 100")));
  EXPECT_FALSE(IsRetryable(own));
  held = nullptr;
  EXPECT_THAT(first.Allocate(70), IsOk());
  EXPECT_THAT(first.Allocate(71),
              StatusIs(absl::StatusCode::kResourceExhausted, HasSubstr("is 70")));
}

TEST(PoolShareTest, AGroupHasOneBudgetAndItsMembersTakeTurns) {
  BufferPool pool(1000);
  const PoolShare::Count group = PoolShare::NewCount();
  PoolShare first(pool, {100, 100}, group);
  PoolShare second(pool, {100, 100}, group);
  BufferPtr held = first.Allocate(60).value();
  EXPECT_TRUE(IsRetryable(second.Allocate(60).status()));
  held = nullptr;
  EXPECT_THAT(second.Allocate(60), IsOk());
}

TEST(PoolShareTest, OverheadKeepsOutOnlyThoseWhomWaitingCanHelp) {
  constexpr int64_t kMiB = 1 << 20;
  BufferPool pool(10 * kMiB);
  const BufferPool::Overhead lasting(pool, 2 * kMiB);
  const PoolShare::Limits limits{
      .budget = 10 * kMiB, .largest_buffer = 10 * kMiB, .room = 8 * kMiB};
  PoolShare share(pool, limits);
  {
    PoolShare other(pool, limits);
    other.CountMessages(8 * kMiB);
    EXPECT_TRUE(IsRetryable(share.Allocate(kMiB).status()));
    EXPECT_TRUE(IsRetryable(share.SetAside(kMiB, "a copy")));
    EXPECT_THAT(share.Allocate(1000), IsOk());
    EXPECT_TRUE(IsRetryable(share.TakeRefusal()));
    EXPECT_THAT(share.TakeRefusal(), IsOk());
    EXPECT_THAT(other.Allocate(kMiB), IsOk());
  }
  EXPECT_EQ(pool.overhead_bytes(), 2 * kMiB);
  EXPECT_THAT(share.Allocate(8 * kMiB), IsOk());
  EXPECT_THAT(share.Allocate(10 * kMiB), IsOk());
  EXPECT_THAT(share.SetAside(10 * kMiB, "a copy"), IsOk());
  const absl::Status never = share.SetAside(11 * kMiB, "a copy");
  EXPECT_THAT(never, StatusIs(absl::StatusCode::kResourceExhausted, HasSubstr("a copy of")));
  EXPECT_FALSE(IsRetryable(never));
}

}  // namespace
}  // namespace stridewise
