// What a campaign's calls carry beyond a plain block: profiles, known findings, coverage, Reduce.
#include <set>

#include "proto/wire/findings.h"
#include "server/fuzz_wire.h"
#include "tests/server/test_server.h"

namespace stridewise {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class CampaignRpcTest : public testing::Test {
 protected:
  absl::StatusOr<v1::CampaignSummary> Fuzz(const v1::Campaign& campaign,
                                           const ClientTarget& client_target = {}) {
    findings_.clear();
    const auto keep = [this](const v1::Finding& finding) {
      findings_.push_back(finding);
      return absl::OkStatus();
    };
    return server_.client().Fuzz(campaign, {.on_finding = keep}, client_target);
  }

  static v1::Campaign Negations(const std::string& fields) {
    return Proto<v1::Campaign>(
        "block { end: 20 options { ops: 'neg' dtypes: 'f32' max_ops: 1 max_elements: 20 } }" +
        fields);
  }

  TestServer server_;
  std::vector<v1::Finding> findings_;
};

TEST_F(CampaignRpcTest, KnownFindingsOfAnyLengthAreCountedAndNotReported) {
  v1::Campaign campaign = Negations("target { device: 'wrong' }");
  ASSERT_OK_AND_ASSIGN(const v1::CampaignSummary first, Fuzz(campaign));
  ASSERT_THAT(findings_, testing::Not(IsEmpty()));
  for (const v1::Finding& finding : findings_) {
    EXPECT_THAT(finding.judgement().wrong_map().shares(), HasSubstr("\xFF"));
    v1::KnownFinding& known = *campaign.add_known();
    known.set_id(finding.id());
    known.set_verdict(finding.judgement().verdict());
    known.set_signature(finding.signature());
    known.set_program("#" + std::string(3 << 20U, '-') + "\n" + finding.program());
  }
  ASSERT_OK_AND_ASSIGN(const v1::CampaignSummary second, Fuzz(campaign));
  EXPECT_THAT(findings_, IsEmpty());
  for (const auto& [id, hits] : first.hits()) EXPECT_EQ(second.hits().at(id), hits);

  campaign.mutable_known(0)->set_program("return y");
  EXPECT_THAT(Fuzz(campaign), StatusIs(kInvalidArgument, HasSubstr("known finding")));
}

TEST(FindingWireTest, LongProgramsLeaveTheMessage) {
  v1::Finding finding;
  finding.set_program(std::string(3 << 19U, 'p'));
  finding.set_original(std::string(5 << 20U, 'o'));
  finding.add_companions()->set_program(std::string(1 << 20U, 'c'));
  const std::string whole = finding.SerializeAsString();
  wire::Outbox outbox(wire::Side::kServer);
  ASSERT_THAT(wire::MoveTextsOut(finding, outbox), IsOk());
  EXPECT_LT(finding.ByteSizeLong(), 2 << 20U);

  wire::Inbox inbox(wire::Side::kClient, DefaultAllocator());
  ASSERT_THAT(inbox.Accept(outbox.TakeAll()), IsOk());
  ASSERT_THAT(wire::MoveTextsIn(finding, inbox), IsOk());
  EXPECT_TRUE(finding.SerializeAsString() == whole);
}

TEST_F(CampaignRpcTest, ListsHolesAsCellsOfCountZero) {
  v1::Campaign campaign = Negations("target { device: 'reference' } list_holes: true");
  campaign.mutable_block()->set_end(1);
  ASSERT_OK_AND_ASSIGN(const v1::CampaignSummary summary, Fuzz(campaign));
  std::multiset<int64_t> counts;
  for (const v1::CoverageCell& cell : summary.coverage()) {
    if (cell.op() == "neg" && cell.dtype() == "f32") counts.insert(cell.count());
  }
  EXPECT_THAT(counts, ElementsAre(0, 0, 0, 0, 0, 1));
}

TEST_F(CampaignRpcTest, InputSetsShareAProgram) {
  ASSERT_OK_AND_ASSIGN(const v1::CampaignSummary summary,
                       Fuzz(Negations("target { device: 'reference' } input_sets: 3")));
  EXPECT_EQ(summary.programs(), 20);
  EXPECT_EQ(summary.failures() + summary.unsupported(), 0);

  int repeats = 0;
  const auto decline = [&](const std::vector<TargetTrial>& trials) {
    for (const TargetTrial& trial : trials) {
      EXPECT_GT(trial.program.nodes_size(), 0);
      repeats += trial.repeats_program ? 1 : 0;
    }
    return std::vector<TargetAnswer>(trials.size(), {v1::OUTCOME_UNSUPPORTED});
  };
  ASSERT_THAT(Fuzz(Negations("target { client: 'x' } input_sets: 3"), decline), IsOk());
  EXPECT_EQ(repeats, 40);
}

TEST_F(CampaignRpcTest, ReducesOnAClientsTarget) {
  const auto crash_on_exp = [](const std::vector<TargetTrial>& trials) {
    std::vector<TargetAnswer> answers;
    for (const TargetTrial& trial : trials) {
      const bool has_exp = std::ranges::any_of(
          trial.program.nodes(), [](const v1::Node& node) { return node.op() == "exp"; });
      answers.push_back({has_exp ? v1::OUTCOME_CRASH : v1::OUTCOME_UNSUPPORTED});
    }
    return answers;
  };
  auto reduction = Proto<v1::Reduction>("target { client: 'x' }");
  *reduction.mutable_test_case() = CaseOf("x = input(f32, [4, 4])\nreturn (x @ x).exp().sum() + 1");
  ASSERT_OK_AND_ASSIGN(v1::ReduceResponse response,
                       server_.client().Reduce(reduction, {}, crash_on_exp));
  EXPECT_EQ(response.finding().original_ops(), 4);
  EXPECT_EQ(response.finding().ops(), 1);
  EXPECT_THAT(response.finding().program(), HasSubstr("exp"));

  *reduction.mutable_test_case() = CaseOf("return input(f32, [4]) + 1");
  ASSERT_OK_AND_ASSIGN(response, server_.client().Reduce(reduction, {}, crash_on_exp));
  EXPECT_EQ(response.judgement().verdict(), v1::VERDICT_UNSUPPORTED);
}

TEST_F(CampaignRpcTest, RefusesAProfileThatIsFaultyOrGivenTwice) {
  EXPECT_THAT(Fuzz(Negations("target { profile_file { name: 'p.toml' contents: 'x = 1' } }")),
              StatusIs(kInvalidArgument, HasSubstr("p.toml:1:")));
  EXPECT_THAT(Fuzz(Negations("target { profile: 'strict' profile_file { name: 'p.toml' } }")),
              StatusIs(kInvalidArgument, HasSubstr("not both")));
}

TEST(JudgementWireTest, KeepsABadElementsValuesExactly) {
  constexpr int64_t kPastDoubles = (int64_t{1} << 60U) + 1;
  const AcceptedValues values{DType::kI64, Scalar::Int(kPastDoubles),
                              Scalar::Int(kPastDoubles + 1)};
  const Judgement sent{Verdict::kWrongResult, "off", BadElement{true, 2, {5}, "1", "2", values}, 3};
  ASSERT_OK_AND_ASSIGN(const Judgement received, DecodeJudgement(EncodeJudgement(sent)));
  EXPECT_EQ(received.first_bad->values->low->ToInt(), kPastDoubles);
  EXPECT_EQ(EncodeJudgement(received).DebugString(), EncodeJudgement(sent).DebugString());
}

}  // namespace
}  // namespace stridewise
