// Shards, and `stridewise merge`.

#include <algorithm>
#include <map>
#include <utility>

#include "tests/clients/cli/shell_test.h"

namespace stridewise {
namespace {

using ::testing::HasSubstr;

class MergeTest : public FuzzingShellTest {
 protected:
  // Into the folder `out`.
  Ran FuzzShard(const std::string& shard, const std::string& out, int programs = 100,
                const std::string& flags = "--target wrong") const {
    return Fuzz(absl::StrCat(flags, " --programs ", programs, " --shard ", shard, " --out ", out));
  }

  Ran Merge(const std::string& arguments) const { return Shell("sw merge --json " + arguments); }
};

TEST_F(MergeTest, MergedShardsAreTheWholeCampaign) {
  std::map<std::string, int> fewest_ops;
  for (const std::string index : {"0", "1", "2"}) {
    for (Json finding : FuzzShard(index + "/3", "s" + index).All("finding")) {
      int& ops = fewest_ops.try_emplace(finding["id"], finding["ops"]).first->second;
      ops = std::min(ops, finding["ops"].get<int>());
    }
  }
  EXPECT_EQ(ProgramsRun(), 100);
  const Ran merged = Merge("s2 s0 s1 s0 --out all");
  EXPECT_EQ(merged.status, 1) << merged.err;
  EXPECT_EQ(merged.Summary()["finished"], true);
  ExpectSameCounts(merged, Fuzz("--target wrong --programs 100"));

  int hits = 0;
  EXPECT_EQ(merged.All("finding").size(), fewest_ops.size());
  for (Json finding : merged.All("finding")) {
    EXPECT_EQ(finding["ops"], fewest_ops[finding["id"]]);
    hits += std::stoi(
        ReadJson(finding["dir"].get<std::string>() + "/finding.json")["hits"].get<std::string>());
  }
  EXPECT_EQ(merged.Summary()["failures"], hits);

  EXPECT_EQ(Merge("s0 s1 s2 --out all").out, merged.out);
  ExpectSameCounts(Merge("all s1 --out again"), merged);
  EXPECT_EQ(Fuzz("--target wrong --programs 100 --known all").status, 0);
  EXPECT_THAT(Fuzz("--target wrong --out all").err, HasSubstr("result of a merge"));
}

TEST_F(MergeTest, KeepsTheSmallestProgram) {
  const Json finding = FuzzShard("0/1", "a", 40).All("finding").at(0);
  const std::string program = "/" + finding["id"].get<std::string>() + "/program.sw";
  ASSERT_EQ(Shell("cp -r a b && echo '# longer' >>b" + program).status, 0);
  for (const std::string order : {"a b --out m", "b a --out m"}) {
    Merge(order);
    EXPECT_EQ(finding["program"], folder_.Read("m" + program));
  }
}

TEST_F(MergeTest, NamesShardsThatAreMissingOrBehind) {
  FuzzShard("0/4", "a", 20, "--target reference");
  FuzzShard("2/4", "b", 10, "--target reference");
  const Ran ran = Merge("a b --out all");
  EXPECT_EQ(ran.Summary()["missing_shards"], Json::array({"1/4", "3/4"}));
  EXPECT_EQ(ran.Summary()["unfinished_shards"], Json::array({"2/4"}));
  const std::string shortfall = "shards 1/4, 3/4 are missing, and shard 2/4 is unfinished";
  EXPECT_THAT(ran.err, HasSubstr(shortfall));
  EXPECT_THAT(folder_.Read("all/junit.xml"), HasSubstr(shortfall));
  EXPECT_THAT(folder_.Read("all/report.html"), HasSubstr(shortfall));

  // A shard that has gone on takes the place of its earlier self.
  FuzzShard("2/4", "b", 20, "--target reference");
  EXPECT_EQ(Merge("all b --out all").Summary()["programs"], 10);
}

TEST_F(MergeTest, AddsOtherSeedsAndRefusesWhatWouldMislead) {
  FuzzShard("0/2", "a", 12, "--target reference");
  FuzzShard("0/2", "seed", 12, "--target reference --seed 1");
  FuzzShard("0/3", "third", 12, "--target reference");
  FuzzShard("1/2", "other", 12, "--target planted");
  EXPECT_EQ(Merge("a seed --out all").Summary()["programs"], 12);
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"a third --out m", "counted twice"},
           {"a other --out m", "--target was reference and is now planted"},
           {"a --out seed", "not among those being merged"},
           {"a nowhere --out m", "nowhere"}}) {
    const Ran ran = Merge(arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    EXPECT_THAT(ran.err, HasSubstr(cause));
  }
  EXPECT_FALSE(Has("m"));
}

TEST_F(MergeTest, CopiesFoldersOfFormatOneAsTheyAre) {
  EXPECT_EQ(Merge("'" STRIDEWISE_FORMAT_1 "' --out m").Summary()["findings"], 1);
  EXPECT_EQ(Shell("diff -r '" STRIDEWISE_FORMAT_1 "'/* m/*/").status, 0);
}

}  // namespace
}  // namespace stridewise
