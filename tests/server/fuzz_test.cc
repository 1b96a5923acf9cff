// Judge, Check, Generate and Fuzz, as a client sees them.
#include "tests/server/test_server.h"

namespace stridewise {
namespace {

using ::testing::_;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr const char* kNegation = "x = input(f32, [3], data=[-1, 2, 3])\nreturn -x";

class OracleRpcTest : public testing::Test {
 protected:
  const Client& client() const { return server_.client(); }

  absl::StatusOr<v1::Judgement> CheckOn(const std::string& target, const std::string& program) {
    return client().OpenChecker(Proto<v1::Target>(target))->Check(CaseOf(program));
  }

  // Runs the first programs over a few ops, `neg` among them, and keeps the findings.
  absl::StatusOr<v1::CampaignSummary> FuzzOn(const std::string& target, int programs,
                                             const ClientTarget& client_target = {}) {
    auto campaign = Proto<v1::Campaign>(
        "block { options { ops: ['neg', 'add', 'transpose'] max_ops: 3 max_elements: 50 } }"
        "target { " +
        target + " }");
    campaign.mutable_block()->set_end(programs);
    const auto keep = [this](const v1::Finding& finding) {
      findings_.push_back(finding);
      return absl::OkStatus();
    };
    return client().Fuzz(campaign, {.on_finding = keep}, client_target);
  }

  // A client's target, which has `device` run the nodes that it is sent.
  ClientTarget Relay(const std::string& device) {
    return [this, device](const auto& trials) -> absl::StatusOr<std::vector<TargetAnswer>> {
      std::vector<TargetAnswer> answers;
      for (const TargetTrial& trial : trials) {
        v1::RunRequest request;
        *request.mutable_program()->mutable_graph() = trial.program;
        request.set_device(device);
        NamedTensors inputs;
        for (int i = 0; i < trial.program.inputs_size(); ++i) {
          inputs[trial.program.inputs(i).name()] = trial.inputs[i];
        }
        ASSIGN_OR_RETURN(const RunResult result, client().Run(request, inputs));
        answers.push_back({.outputs = result.outputs});
      }
      return answers;
    };
  }

  TestServer server_{{.workers = 1}};
  std::vector<v1::Finding> findings_;
};

TEST_F(OracleRpcTest, JudgesOutputsFromElsewhere) {
  v1::Claim claim;
  *claim.mutable_test_case() = CaseOf("x = input(f32, [2])\nreturn x * 2");
  const auto judge = [&](const Tensor& output) {
    return client().Judge(claim, {{"x", TensorOf(DType::kF32, {2}, {1, 2})}},
                          {.outputs = {output}});
  };
  ASSERT_OK_AND_ASSIGN(const v1::Judgement right, judge(TensorOf(DType::kF32, {2}, {2, 4})));
  EXPECT_EQ(right.verdict(), v1::VERDICT_PASS);
  EXPECT_EQ(right.tightness().overall().share(), 1);

  ASSERT_OK_AND_ASSIGN(const v1::Judgement wrong, judge(TensorOf(DType::kF32, {2}, {2, 5})));
  EXPECT_EQ(wrong.verdict(), v1::VERDICT_WRONG_RESULT);
  EXPECT_THAT(wrong.first_bad().index(), ElementsAre(1));
  EXPECT_EQ(wrong.first_bad().actual(), "5.0");

  EXPECT_EQ(judge(TensorOf(DType::kF64, {2}, {2, 4}))->verdict(), v1::VERDICT_WRONG_METADATA);

  Tensor outside = TensorOf(DType::kF32, {2}, {2, 4});
  outside.layout.offset = 1;
  EXPECT_THAT(judge(outside), StatusIs(kInvalidArgument, HasSubstr("output 0")));
  claim.set_profile("lenient");
  EXPECT_THAT(judge(outside), StatusIs(kInvalidArgument, HasSubstr("strict")));
}

TEST_F(OracleRpcTest, ChecksTensorsOfManyChunks) {
  const Tensor x = client().Run(Running("return input(f32, [600, 1000])")).value().outputs[0];
  const v1::Case test_case = CaseOf("x = input(f32, [600, 1000])\nx[0] = 1\nreturn -x.t()");
  const auto verdict = [&](const std::string& target) {
    return client().OpenChecker(Proto<v1::Target>(target))->Check(test_case, {{"x", x}})->verdict();
  };
  EXPECT_EQ(verdict("device: 'cpu'"), v1::VERDICT_PASS);
  EXPECT_EQ(verdict("device: 'wrong'"), v1::VERDICT_WRONG_RESULT);
}

TEST_F(OracleRpcTest, ACheckSurvivesItsDeviceAndBadPrograms) {
  struct Row {
    std::string target;
    v1::Verdict verdict;
    std::string message;
  };
  for (const auto& [target, verdict, message] :
       std::vector<Row>{{"device: 'crashing'", v1::VERDICT_CRASH, "signal 6"},
                        {"device: 'overrun'", v1::VERDICT_CRASH, "signal 11"},
                        {"device: 'hanging' timeout_seconds: 2", v1::VERDICT_HANG, "2000 ms"}}) {
    SCOPED_TRACE(target);
    const std::unique_ptr<Checker> checker = client().OpenChecker(Proto<v1::Target>(target));
    ASSERT_OK_AND_ASSIGN(const v1::Judgement failed, checker->Check(CaseOf(kNegation)));
    EXPECT_EQ(failed.verdict(), verdict);
    EXPECT_THAT(failed.message(), HasSubstr(message));
    EXPECT_THAT(checker->Check(CaseOf("return y")), StatusIs(kInvalidArgument, _));
    EXPECT_EQ(checker->Check(CaseOf("return ones(2) + 1"))->verdict(), v1::VERDICT_PASS);
  }
}

TEST_F(OracleRpcTest, AMissingTargetIsAnErrorAndNotAFinding) {
  EXPECT_THAT(CheckOn("device: 'cuda'", kNegation), StatusIs(kFailedPrecondition, _));
  EXPECT_THAT(FuzzOn("device: 'broken'", 1), StatusIs(kFailedPrecondition, HasSubstr("no driver")));

  ASSERT_OK_AND_ASSIGN(const auto server, Server::Start({.target_program = "/no/such/program"}));
  EXPECT_THAT(Client(server->InProcessChannel()).OpenChecker({})->Check(CaseOf(kNegation)),
              StatusIs(kFailedPrecondition, HasSubstr("did not start")));
}

TEST_F(OracleRpcTest, CorrectDevicesGiveNoFinding) {
  for (const std::string device : {"cpu", "reference"}) {
    std::vector<int64_t> progress;
    const auto note = [&](const v1::CampaignSummary& summary) {
      progress.push_back(summary.programs());
      return absl::OkStatus();
    };
    ASSERT_OK_AND_ASSIGN(
        const v1::CampaignSummary summary,
        client().Fuzz(
            Proto<v1::Campaign>("block { begin: 50 end: 150 } target { device: '" + device + "' }"),
            {.on_progress = note}));
    EXPECT_EQ(summary.programs(), 100);
    EXPECT_EQ(summary.failures(), 0);
    EXPECT_THAT(progress, testing::Contains(testing::Lt(100)));
  }
  EXPECT_EQ(server_.Metric("stridewise_fuzzed_programs_total"), 200);
}

TEST_F(OracleRpcTest, APlantedFaultComesBackAsAProgramThatReproducesIt) {
  ASSERT_OK_AND_ASSIGN(const v1::CampaignSummary summary, FuzzOn("device: 'wrong'", 40));
  ASSERT_THAT(findings_, testing::Not(IsEmpty()));
  EXPECT_EQ(summary.findings(), std::ssize(findings_));
  for (const v1::Finding& finding : findings_) {
    SCOPED_TRACE(finding.program());
    EXPECT_EQ(finding.judgement().verdict(), v1::VERDICT_WRONG_RESULT);
    EXPECT_EQ(CheckOn("device: 'wrong'", finding.program())->verdict(), v1::VERDICT_WRONG_RESULT);
    EXPECT_EQ(CheckOn("device: 'reference'", finding.program())->verdict(), v1::VERDICT_PASS);
  }
  EXPECT_EQ(server_.Metric(R"(stridewise_findings_total{verdict="wrong_result"})"),
            summary.findings());
}

TEST_F(OracleRpcTest, ACrashIsAFindingAndTheCampaignGoesOn) {
  ASSERT_OK_AND_ASSIGN(const v1::CampaignSummary summary, FuzzOn("device: 'crashing'", 12));
  EXPECT_EQ(summary.programs(), 12);
  EXPECT_LT(summary.failures(), 12);
  ASSERT_THAT(findings_, testing::Not(IsEmpty()));
  for (const v1::Finding& finding : findings_) {
    EXPECT_EQ(finding.judgement().verdict(), v1::VERDICT_CRASH);
    EXPECT_THAT(finding.program(), HasSubstr("neg"));
  }
}

// The relay needs the server's only worker, so this also shows that a campaign holds none.
TEST_F(OracleRpcTest, FuzzesATargetOnTheClientsSide) {
  ASSERT_OK_AND_ASSIGN(const v1::CampaignSummary correct,
                       FuzzOn("client: 'relay'", 40, Relay("reference")));
  EXPECT_EQ(correct.programs(), 40);
  EXPECT_THAT(findings_, IsEmpty());

  ASSERT_THAT(FuzzOn("client: 'relay'", 40, Relay("wrong")), IsOk());
  ASSERT_THAT(findings_, testing::Not(IsEmpty()));
  const auto checker = client().OpenChecker(Proto<v1::Target>("client: 'relay'"), Relay("wrong"));
  EXPECT_EQ(checker->Check(CaseOf(findings_[0].program()))->verdict(), v1::VERDICT_WRONG_RESULT);
}

TEST_F(OracleRpcTest, AClientsTargetMayFailInAnyWay) {
  Tensor malformed = TensorOf(DType::kF32, {3}, {1, -2, -3});
  malformed.layout.strides = {5};
  for (const auto& row : std::vector<std::pair<TargetAnswer, v1::Verdict>>{
           {{v1::OUTCOME_ERROR, "\xFF"}, v1::VERDICT_ERROR},
           {{v1::OUTCOME_CRASH}, v1::VERDICT_CRASH},
           {{v1::OUTCOME_HANG}, v1::VERDICT_HANG},
           {{v1::OUTCOME_UNSUPPORTED}, v1::VERDICT_UNSUPPORTED},
           {{v1::OUTCOME_FINISHED}, v1::VERDICT_WRONG_METADATA},
           {{.outputs = {malformed}}, v1::VERDICT_ERROR}}) {
    const auto checker = client().OpenChecker(Proto<v1::Target>("client: 'x'"),
                                              [&](const auto&) { return std::vector{row.first}; });
    EXPECT_EQ(checker->Check(CaseOf(kNegation))->verdict(), row.second);
  }
}

TEST_F(OracleRpcTest, ACampaignEndsAtItsDurationOrItsDeadline) {
  const std::string endless = "block { end: 1000000000000 options { ops: 'neg' } }";
  ASSERT_OK_AND_ASSIGN(const v1::CampaignSummary summary,
                       client().Fuzz(Proto<v1::Campaign>(endless + "max_seconds: 0.1")));
  EXPECT_GT(summary.programs(), 0);

  const auto hanging =
      Proto<v1::Campaign>(endless + "target { device: 'hanging' timeout_seconds: 1000 }");
  const CallOptions brief{.deadline = StopToken::Clock::now() + std::chrono::milliseconds(500)};
  EXPECT_THAT(client().Fuzz(hanging, {}, {}, brief), StatusIs(kDeadlineExceeded, _));
  EXPECT_TRUE(Eventually([&] { return server_.Metric("stridewise_requests_in_flight") == 0; }));
}

TEST_F(OracleRpcTest, RefusesBlocksThatMakeNoSense) {
  EXPECT_THAT(client().Fuzz(Proto<v1::Campaign>("block { generator_version: 999 }")),
              StatusIs(kFailedPrecondition, HasSubstr("version 999")));
  for (const char* campaign : {"block { begin: 2 end: 1 }", "block { options { ops: 'nope' } }",
                               "block { options { dtypes: 'c64' } }", "max_seconds: -1",
                               "target { timeout_seconds: nan }"}) {
    EXPECT_THAT(client().Fuzz(Proto<v1::Campaign>(campaign)), StatusIs(kInvalidArgument, _));
  }
}

TEST_F(OracleRpcTest, GeneratedProgramsDependOnlyOnTheirIndex) {
  const auto generate = [&](const std::string& range) {
    std::map<int64_t, std::string> texts;
    const auto keep = [&](int64_t index, const std::string& text) {
      texts[index] = text;
      return absl::OkStatus();
    };
    EXPECT_THAT(client().Generate(Proto<v1::GenerateRequest>("block { " + range + " }"), keep),
                IsOk());
    return texts;
  };
  const std::map<int64_t, std::string> all = generate("seed: 3 end: 2000");
  ASSERT_EQ(all.size(), 2000);
  EXPECT_GT(server_.Metric(R"(stridewise_requests_total{code="OK",method="Generate"})"), 1);
  EXPECT_EQ(generate("seed: 3 begin: 1999 end: 2000").at(1999), all.at(1999));
  EXPECT_NE(generate("seed: 4 end: 1").at(0), all.at(0));
  EXPECT_THAT(generate("begin: 5 end: 5"), IsEmpty());
  EXPECT_THAT(client().Run(Running(all.at(1999))), IsOk());
}

}  // namespace
}  // namespace stridewise
