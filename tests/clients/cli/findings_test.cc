// A finding's folder, `--known` and `stridewise reduce`.

#include "tests/clients/cli/shell_test.h"

namespace stridewise {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

class FindingsTest : public FuzzingShellTest {
 protected:
  // Runs the command that the finding's report gives.
  Ran Replay(const std::string& dir) const {
    return Shell("stridewise() { sw \"$@\"; }; unset STRIDEWISE_SERVER; cd " + dir +
                 " && eval \"$(grep '^stridewise check' report.md)\"");
  }
};

TEST_F(FindingsTest, AFolderHasAllThatIsNeededToFileAndReplay) {
  folder_.Write("my board.toml", "extends = \"strict\"\n");
  const Ran ran =
      Fuzz("--target wrong --programs 60 --profile 'my board.toml' --timeout 1m --out out");
  ASSERT_EQ(Shell("rm 'my board.toml'").status, 0);
  int hits = 0;
  for (const Json& finding : ran.All("finding")) {
    const std::string dir = finding["dir"];
    EXPECT_EQ(finding["program"], folder_.Read(dir + "/program.sw"));
    const Json record = ReadJson(dir + "/finding.json");
    EXPECT_EQ(record["format"], 2);
    const std::string its_hits = record["hits"];
    hits += std::stoi(its_hits);
    EXPECT_THAT(folder_.Read(dir + "/report.md"),
                AllOf(HasSubstr("accepted:"), HasSubstr("reproduces:"),
                      HasSubstr(" " + its_hits + " program"), HasSubstr("generator version:")));
    EXPECT_THAT(Replay(dir).out, HasSubstr("program.sw: wrong_result"));
    EXPECT_EQ(Shell("sw check --target wrong " + dir + "/original.sw").status, 1);
  }
  EXPECT_GT(hits, 1);
  EXPECT_EQ(ran.Summary()["failures"], hits);
}

TEST_F(FindingsTest, OnlyNewFindingsFailTheJob) {
  const Ran old = Fuzz("--target wrong --programs 150 --out old");
  const Ran again = Fuzz("--target wrong --programs 150 --known old");
  EXPECT_EQ(again.status, 0) << again.out;
  EXPECT_EQ(again.Summary()["still_failing"], old.FindingIds().size());
  EXPECT_EQ(again.Summary()["failures"], old.Summary()["failures"]);

  const Ran other = Fuzz("--target planted --programs 150 --known old --known old/ --out other");
  EXPECT_EQ(other.status, 1);
  ASSERT_THAT(other.All("known"), SizeIs(old.FindingIds().size()));
  for (Json known : other.All("known")) EXPECT_EQ(known["status"], "fixed");
  EXPECT_EQ(Fuzz("--target planted --programs 150 --known old --known other").status, 0);
}

TEST_F(FindingsTest, AFixedFindingThatComesBackIsNew) {
  const Ran first = Fuzz("--target wrong --programs 60 --out out");
  for (const std::string& id : first.FindingIds()) {
    folder_.Write("out/" + id + "/program.sw", "return ones(2)");
  }
  for (int run = 0; run < 2; ++run) {
    const Ran ran = Fuzz("--target wrong --programs 200 --out out --known out");
    EXPECT_EQ(ran.status, 1) << ran.out;
    EXPECT_TRUE(ran.FindingIds().contains(first.All("finding").at(0)["id"]));
  }
}

TEST_F(FindingsTest, AFolderMayBeItsOwnKnown) {
  // What a command finds stays new to that command, or a kill and a rerun would hide it.
  EXPECT_EQ(Fuzz("--target wrong --programs 150 --out a --known a").status, 1);
  EXPECT_EQ(Fuzz("--target wrong --programs 150 --out a --known ./a/").status, 1);
  // The next campaign may follow in the same folder.
  const Ran next = Fuzz("--target wrong --programs 9 --start 3 --out a --known a");
  EXPECT_EQ(next.status, 0) << next.err;
  EXPECT_EQ(next.Summary()["programs"], 9);

  EXPECT_EQ(Fuzz("--target wrong --programs 60 --out b").status, 1);
  EXPECT_EQ(Fuzz("--target wrong --programs 60 --out b --known b").status, 0);
  EXPECT_EQ(Fuzz("--target wrong --programs 60 --out b").status, 1);

  ASSERT_EQ(Shell("mkdir c && cp -r a c/known").status, 0);
  EXPECT_EQ(Fuzz("--target wrong --programs 60 --out c --known c/known").status, 0);
}

TEST_F(FindingsTest, TakesFoldersOfFormatOne) {
  const Ran ran = Shell(
      "sw fuzz --json --target wrong --ops neg --dtypes f32 --max-ops 1 --max-elements 30 "
      "--programs 20 --known '" STRIDEWISE_FORMAT_1 "'");
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_GT(ran.Summary()["failures"], 0);
  ASSERT_THAT(ran.All("known"), SizeIs(1));
  EXPECT_EQ(ran.All("known")[0]["id"], "d61f05ef");
  EXPECT_EQ(ran.All("known")[0]["status"], "still_failing");
}

TEST_F(FindingsTest, AKnownFindingThatCannotBeReadIsNamed) {
  ASSERT_EQ(Shell("mkdir -p k/ab && echo 'return y' >k/ab/program.sw").status, 0);
  EXPECT_THAT(Fuzz("--target wrong --known k").err, HasSubstr("k/ab/program.sw:1:8"));
  folder_.Write("k/ab/finding.json", R"({"format": 3})");
  const Ran ran = Fuzz("--target wrong --known k");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("k/ab/finding.json has format 3"));
}

TEST_F(FindingsTest, ATargetsTextStaysTextInEveryReport) {
  ASSERT_EQ(Fuzz("--target refusing --programs 1 --out out --junit ci/a.xml --html a.html").status,
            1);
  EXPECT_THAT(Shell("cat out/*/report.md").out, HasSubstr("``````\nout of ``` <script>"));
  for (const char* file : {"out/report.html", "out/junit.xml", "ci/a.xml", "a.html"}) {
    EXPECT_THAT(
        folder_.Read(file),
        AllOf(HasSubstr("&lt;script&gt;registers&lt;/script&gt; &amp; &quot;]]&gt;\\x1b\uFFFD"),
              Not(HasSubstr("<script"))))
        << file;
  }
}

TEST_F(FindingsTest, ReducesAProgramOnItsGivenInputs) {
  // The fault shows only on positive values.
  folder_.Write("a.sw",
                "x = input(f32, [4, 5], low=-2, high=-1)\nreturn (-x.t()).exp().sum(0), x + 1");
  const Ran passes = Shell("sw reduce a.sw --target wrong");
  EXPECT_EQ(passes.status, 0);
  EXPECT_THAT(passes.out, IsEmpty());
  EXPECT_THAT(passes.err, HasSubstr("a.sw does not fail on wrong"));

  folder_.Write("x.sw", "return ones(4, 5)");
  const std::string reduce =
      "sw run x.sw --output-dir . >log && sw reduce a.sw --target wrong --input x=x.safetensors ";
  const Ran ran = Shell(reduce + "--json --out kept");
  EXPECT_EQ(ran.status, 1) << ran.err;
  const Json line = ran.Lines().at(0);
  EXPECT_EQ(line["verdict"], "wrong_result");
  EXPECT_EQ(line["ops"], 1);
  EXPECT_EQ(Replay(line["dir"]).status, 1);
  EXPECT_EQ(line["program"], Shell(reduce + "--out small.sw").out);
  EXPECT_EQ(line["program"], folder_.Read("small.sw"));
}

}  // namespace
}  // namespace stridewise
