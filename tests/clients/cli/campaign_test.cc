// Campaigns as batch jobs: stopping, resuming and extending them.

#include <utility>

#include "tests/clients/cli/shell_test.h"

namespace stridewise {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class CampaignTest : public FuzzingShellTest {
 protected:
  // Starts a campaign in "out" that cannot end, as $job, and waits until it has stored some work.
  static std::string StartEndless() {
    return absl::StrCat("\"$SW\"", kFuzz,
                        "--target planted --programs 1000000000 --out out >log & ",
                        "job=$!; await 'grep -qs \\\"done out/campaign.json'; ");
  }

  Json StoredTotals(const std::string& dir) const {
    return ReadJson(dir + "/campaign.json")["shards"][0]["totals"];
  }
};

TEST_F(CampaignTest, AKilledCampaignResumesAsIfNothingHadHappened) {
  ASSERT_EQ(
      Shell(StartEndless() + "await 'ls out/*/program.sw'; kill -KILL $job; wait $job").status,
      137);
  ASSERT_TRUE(Eventually([&] { return server_.Metric("stridewise_requests_in_flight") == 0; }));
  const std::string kept = Shell("ls -d out/*/ | cut -d/ -f2").out;
  const int done = std::stoi(StoredTotals("out")["programs"].get<std::string>());
  const std::string flags = absl::StrCat("--target planted --programs ", done + 300, " --out ");
  folder_.Write("out/.stridewise-draft-1-2", "half");

  const double before = ProgramsRun();
  const Ran resumed = Fuzz(flags + "out");
  EXPECT_EQ(ProgramsRun() - before, 300);
  EXPECT_EQ(resumed.status, 1) << resumed.err;
  for (const absl::string_view id : absl::StrSplit(kept, '\n', absl::SkipEmpty())) {
    EXPECT_TRUE(resumed.FindingIds().contains(std::string(id))) << id;
  }
  EXPECT_FALSE(Has("out/.stridewise-draft-1-2"));

  const Ran whole = Fuzz(flags + "whole");
  ExpectSameCounts(resumed, whole);
  EXPECT_EQ(resumed.FindingIds(), whole.FindingIds());
  EXPECT_EQ(StoredTotals("out")["coverage"], StoredTotals("whole")["coverage"]);
}

TEST_F(CampaignTest, AnInterruptedCampaignSaysHowFarItGotAndWritesItsReports) {
  for (const std::string signal : {"INT", "TERM"}) {
    const Ran ran = Shell("rm -rf out; " + StartEndless() + "kill -" + signal +
                          " $job; wait $job; status=$?; cat log; exit $status");
    EXPECT_EQ(ran.status, 130);
    EXPECT_GT(ran.Summary()["programs"], 0);
    EXPECT_EQ(ran.Summary()["finished"], false);
    EXPECT_THAT(ran.err, HasSubstr("the same command resumes it"));
    EXPECT_THAT(folder_.Read("out/report.html"), HasSubstr("stopped before its end"));
    EXPECT_THAT(folder_.Read("out/junit.xml"), HasSubstr("errors=\"1\""));
  }
}

TEST_F(CampaignTest, TwoProcessesCannotShareAFolder) {
  const Ran ran = Shell(absl::StrCat(StartEndless(), "sw", kFuzz, "--target planted --out out; ",
                                     "status=$?; kill -KILL $job; exit $status"));
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("in use by another"));
}

TEST_F(CampaignTest, ARerunDoesNoWorkAndALargerCountExtends) {
  const Ran first = Fuzz("--target wrong --programs 60 --out out");
  ASSERT_EQ(first.status, 1) << first.err;
  const Ran again = Fuzz("--target wrong --programs 60 --out out --profile strict -j 2");
  EXPECT_EQ(ProgramsRun(), 60);
  EXPECT_EQ(again.status, 1);
  EXPECT_EQ(again.out, first.out);
  EXPECT_EQ(Fuzz("--target wrong --programs 100 --out out").Summary()["programs"], 100);
  EXPECT_EQ(ProgramsRun(), 100);
}

TEST_F(CampaignTest, ATimedCampaignCountsItsTimeAcrossRuns) {
  const Json first = Fuzz("--target reference --duration 0.1 --out out").Summary();
  EXPECT_EQ(first["finished"], true);
  EXPECT_EQ(Fuzz("--target reference --duration 0.1 --out out").Summary(), first);
  const Json longer = Fuzz(absl::StrCat("--target reference -j 2 --out out --duration ",
                                        first["seconds"].get<double>() + 0.1))
                          .Summary();
  EXPECT_GT(longer["programs"], first["programs"]);
  EXPECT_EQ(longer["programs"], ProgramsRun());
}

TEST_F(CampaignTest, ManyStreamsCountWhatOneDoes) {
  const Ran many = Fuzz("--target planted --programs 200 -j 3");
  EXPECT_EQ(ProgramsRun(), 200);
  EXPECT_EQ(many.All("finding").size(), many.FindingIds().size());
  ExpectSameCounts(many, Fuzz("--target planted --programs 200"));
}

TEST_F(CampaignTest, AnotherCampaignIsRefusedWithWhatDiffers) {
  folder_.Write("t.sw", "return -input(f32, [dim(1, 4)])");
  ASSERT_EQ(Fuzz("--target reference --programs 5 --out out").status, 0);
  const std::string state = folder_.Read("out/campaign.json");
  for (const auto& [flags, difference] : std::vector<std::pair<std::string, std::string>>{
           {"--target reference --seed 1", "--seed was 0 and is now 1"},
           {"--target wrong", "--target was reference and is now wrong"},
           {"--target reference --profile default", "--profile was strict and is now default"},
           {"--target reference --dtypes f64=2", "--dtypes was f32,i8 and is now f32,f64=2,i8"},
           {"--target reference --shard 1/2", "--shard was not set and is now 1/2"},
           {"--target reference t.sw", "template was not set and is now t.sw"}}) {
    const Ran ran = Fuzz("--out out " + flags);
    EXPECT_EQ(ran.status, 2) << flags;
    EXPECT_THAT(ran.err, AllOf(HasSubstr(difference), HasSubstr("give another --out")));
  }
  EXPECT_EQ(folder_.Read("out/campaign.json"), state);
}

TEST_F(CampaignTest, StateThatCannotBeTrustedIsRefusedAndLeftAlone) {
  ASSERT_EQ(Fuzz("--target reference --programs 5 --out out").status, 0);
  const Json state = ReadJson("out/campaign.json");
  const auto with = [&](const std::string& pointer, const Json& value) {
    Json changed = state;
    changed[Json::json_pointer(pointer)] = value;
    return changed.dump();
  };
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "is damaged"},
           {"{\n\"format\": 1,\n<<<<<<< HEAD\n}", "is damaged at line 3"},
           {state.dump().substr(0, 200), "is damaged"},
           {R"({"format": 2, "shards": "changed"})", "use a newer stridewise"},
           {with("/shards/0/shards", 0), "shard is out of range"},
           {with("/shards/0/totals/programs", 6), "totals do not match"},
           {with("/shards/0/findings", {"../x"}), "id is not valid"},
           {with("/shards/0/origin/campaign/block/generator_version", 1),
            "generator version was 1"}}) {
    folder_.Write("out/campaign.json", text);
    const Ran ran = Fuzz("--target reference --programs 9 --out out");
    EXPECT_EQ(ran.status, 2) << text;
    EXPECT_THAT(ran.err, HasSubstr(cause));
    EXPECT_EQ(folder_.Read("out/campaign.json"), text);
  }
  folder_.Write("out/campaign.json", "\xEF\xBB\xBF" + state.dump() + "\r\n");
  EXPECT_EQ(Fuzz("--target reference --programs 9 --out out").Summary()["programs"], 9);
}

TEST_F(CampaignTest, WithoutOutEveryRunIsFreshAndOnlyFindingsAreLeft) {
  EXPECT_EQ(Fuzz("--target reference --programs 20").status, 0);
  EXPECT_EQ(Fuzz("--target reference --ops frobnicate --out out").status, 2);
  EXPECT_EQ(Shell("ls -A").out, "stderr\nstdout\n");

  const Ran first = Fuzz("--target wrong --programs 40");
  const std::string dir = first.All("finding").at(0)["dir"];
  folder_.Write(dir + "/notes.txt", "mine");
  EXPECT_EQ(Fuzz("--target wrong --programs 40").FindingIds(), first.FindingIds());
  EXPECT_EQ(Fuzz("--target wrong --programs 40 --seed 5").status, 1);
  EXPECT_EQ(ProgramsRun(), 140);
  EXPECT_EQ(folder_.Read(dir + "/notes.txt"), "mine");
  EXPECT_TRUE(Has("findings/report.html"));
}

TEST_F(CampaignTest, ExploresATemplateAndRefusesOneThatNothingSatisfies) {
  folder_.Write("t.sw", "n = dim(3, 9)\nreturn -input(one_of(f32, i8), [n, 2], strides='any')\n");
  const std::string fuzz = "sw fuzz t.sw --json --target wrong --programs 10 --keep-template ";
  const Ran ran = Shell(fuzz + "--out out");
  EXPECT_EQ(ran.status, 1) << ran.err;
  EXPECT_THAT(ran.All("finding").at(0)["program"].get<std::string>(), HasSubstr("[3, 2]"));

  folder_.Write("t.sw", "return -input(f32, [dim(1, 4)])");
  EXPECT_THAT(Shell(fuzz + "--out out").err, HasSubstr("template t.sw has other contents"));

  folder_.Write("t.sw", "n = dim(3, 9)\nrequire(n > 20)\nreturn input(f32, [n])\n");
  const Ran refused = Shell(fuzz + "--out other");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.All("error").at(0)["message"].get<std::string>(), HasSubstr("n > 20"));
  EXPECT_THAT(refused.All("summary"), IsEmpty());
  EXPECT_FALSE(Has("other"));
}

}  // namespace
}  // namespace stridewise
