// The parts of the HTML and JUnit reports.

#include "clients/cli/campaign/report/coverage_table.h"
#include "clients/cli/campaign/report/finding_card.h"
#include "clients/cli/campaign/report/finding_text.h"
#include "clients/cli/campaign/report/junit.h"
#include "clients/cli/campaign/report/markup.h"
#include "tests/server/test_server.h"

namespace stridewise::cli {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(MarkupTest, LeavesOnlyWhatXmlCanHold) {
  EXPECT_EQ(Escape(std::string("<a b=\"é\">&\t\n\r\0\xC3\uFFFF", 19)),
            "&lt;a b=&quot;é&quot;&gt;&amp;\t\n\\x0d\\x00\uFFFD\\uffff");
}

TEST(MarkupTest, AbridgesBetweenCharacters) {
  EXPECT_EQ(Abridge(std::string(399, 'a') + "é\nb\n"), std::string(399, 'a') + "...\nb");
  EXPECT_LT(Abridge("a" + std::string(100'000, '\n') + "b").size(), 9000);
}

TEST(MarkupTest, DoesNotRoundAShareUpToAll) {
  EXPECT_EQ(Percent(0.99999), "99.9%");
  EXPECT_EQ(Percent(1), "100%");
  EXPECT_EQ(Grouped(1234567), "1,234,567");
}

TEST(WrongMapSvgTest, DrawsTheWrongCellsAndNoOthers) {
  EXPECT_THAT(WrongMapSvg(Proto<v1::WrongMap>(R"(rows: 2 columns: 3 shares: "\0\377\377\1\0\0")")),
              AllOf(HasSubstr(R"(viewBox="0 0 3 2")"), HasSubstr(R"("w3" d="M1 0.5h2"/>)"),
                    HasSubstr(R"("w1" d="M0 1.5h1"/>)"), Not(HasSubstr("w2"))));
  EXPECT_EQ(WrongMapSvg(Proto<v1::WrongMap>("rows: 2 columns: 3 shares: 'short'")), "");
}

TEST(CoverageTableTest, TellsHolesFromWhatCannotBeReached) {
  const auto totals = Proto<v1::Totals>(
      "coverage { key: 'exp f32 contiguous' value: 7 } coverage { key: 'exp f32 gapped' value: 0 "
      "}");
  const auto server = Proto<v1::DescribeResponse>(
      "ops { name: 'exp' family: 'elementwise' } ops { name: 'sum' family: 'reductions' }"
      "dtypes: ['i8', 'f32'] layouts: ['contiguous', 'offset', 'gapped']");
  EXPECT_THAT(
      CoverageTables(totals, server),
      AllOf(HasSubstr(R"(contiguous 7, gapped 0"><i class="c"></i><i></i><i class="h"></i>)"),
            HasSubstr("1 hole<"), Not(HasSubstr("reductions")), Not(HasSubstr("i8"))));
}

TEST(JUnitTest, FailsNewFindingsAndSkipsOrPassesKnownOnes) {
  Results results;
  results.findings.push_back(
      {"out/aa", Proto<v1::FindingRecord>("finding { id: 'aa' signature: 'a<b' judgement { "
                                          "verdict: VERDICT_CRASH message: 'x\\ny' } }"
                                          "origin { campaign { target { device: 'gpu' } } }")});
  results.known = {Proto<v1::Replay>("id: 'bb' verdict: VERDICT_HANG"),
                   Proto<v1::Replay>("id: 'cc' verdict: VERDICT_PASS")};
  EXPECT_THAT(
      JUnitReport(results),
      AllOf(
          HasSubstr(
              R"(name="stridewise.gpu" tests="4" failures="1" errors="0" time="0.000" skipped="1">)"),
          HasSubstr(R"(name="aa a&lt;b" time="0.000"><failure type="crash" message="x&#10;y">)"),
          HasSubstr(R"(name="bb" time="0.000"><skipped )"),
          HasSubstr(R"(name="cc" time="0.000"></testcase>)")));
}

TEST(ReplayCommandTest, QuotesPathsAndRunsCompanionsFirst) {
  const auto record = Proto<v1::FindingRecord>(
      "finding { companions { comes_before: true } companions {} }"
      "origin { campaign { target { device: 'cpu' profile: 'strict' timeout_seconds: 1.5 } } }");
  EXPECT_EQ(ReplayCommand(record, "it's $x"),
            R"(stridewise check 'it'\''s $x/companion-0.sw' 'it'\''s $x/program.sw' )"
            "--target cpu --profile strict --timeout 1.5s");
}

}  // namespace
}  // namespace stridewise::cli
