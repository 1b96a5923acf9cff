#include "core/fuzz/campaign.h"

#include <memory>
#include <string>
#include <vector>

#include "core/device/reference/reference_device.h"
#include "core/fuzz/device_target.h"
#include "core/fuzz/slices.h"
#include "core/ops/op.h"
#include "core/program/inputs.h"
#include "core/program/text/parse.h"
#include "core/program/text/print.h"
#include "tests/core/fuzz/altered_device.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

using ::testing::HasSubstr;

class CampaignTest : public testing::Test {
 protected:
  absl::StatusOr<CampaignSummary> Fuzz(Device& device, const Block& block,
                                       const Profile& profile = StrictProfile()) {
    findings_.clear();
    DeviceTarget target(device);
    return RunBlock(block, profile, target, {.on_finding = [&](const Finding& finding) {
                      findings_.push_back(finding);
                      return absl::OkStatus();
                    }});
  }

  void ExpectNoFindings() const {
    for (const Finding& finding : findings_) {
      ADD_FAILURE() << finding.judgement.message << "\n" << PrintProgram(finding.program);
    }
  }

  static Block SmallBlock(int64_t programs) {
    return {.seed = 1, .end = programs, .options = {.max_elements = 1000}};
  }

  static Block BlockFor(const Alteration& alteration, int64_t programs) {
    Block block = SmallBlock(programs);
    block.options.ops = alteration.ops;
    block.options.dtypes = {alteration.dtype};
    return block;
  }

  static absl::StatusOr<Verdict> VerdictOn(Device& device, const std::string& text) {
    ASSIGN_OR_RETURN(const Program program, ParseProgram(text));
    ASSIGN_OR_RETURN(const BoundInputs inputs, BindInputs(program));
    const Trial trial{&program, inputs.buffers};
    ASSIGN_OR_RETURN(const std::vector<Answer> answers,
                     DeviceTarget(device).Run({trial}, StopToken::Never()));
    ASSIGN_OR_RETURN(const Judgement judgement, Judge(trial, answers[0], StrictProfile()));
    return judgement.verdict;
  }

  std::unique_ptr<Device> reference_ = MakeReferenceDevice();
  std::vector<Finding> findings_;
};

TEST_F(CampaignTest, TheReferencePassesSharpChecks) {
  ASSERT_OK_AND_ASSIGN(const CampaignSummary summary, Fuzz(*reference_, SmallBlock(2000)));
  ExpectNoFindings();
  EXPECT_EQ(summary.programs, 2000);
  EXPECT_GE(summary.tightness.overall.value(), 0.95);
  EXPECT_EQ(summary.tightness.by_dtype.size(), kDTypes.size());
  EXPECT_THAT(Fuzz(*reference_, SmallBlock(1000), DefaultProfile()), IsOk());
  ExpectNoFindings();
}

TEST_F(CampaignTest, RaisesNoFalseAlarmOnCorrectVariants) {
  for (const Alteration& variant : CorrectVariants()) {
    SCOPED_TRACE(variant.name);
    EXPECT_THAT(Fuzz(*MakeAlteredDevice(variant), BlockFor(variant, 300)), IsOk());
    ExpectNoFindings();
  }
}

TEST_F(CampaignTest, EveryOpCarriesWideIntervalsSoundly) {
  Profile profile = StrictProfile();
  profile.accuracy.exceptions = {{ElementwiseOp::kTanh, {.ulps = kRoughTanhUlps}}};
  const std::unique_ptr<Device> device = MakeAlteredDevice(RoughTanh());
  for (const Op* op : AllOps()) {
    Block block = BlockFor(RoughTanh(), 30);
    block.options.ops.emplace_back(op->name);
    block.options.min_ops = 4;
    EXPECT_THAT(Fuzz(*device, block, profile), IsOk());
    ExpectNoFindings();
  }
}

TEST_F(CampaignTest, FindsEachPlantedFaultAsAProgramThatReproducesIt) {
  for (const Alteration& fault : PlantedFaults()) {
    SCOPED_TRACE(fault.name);
    const std::unique_ptr<Device> device = MakeAlteredDevice(fault);
    EXPECT_THAT(Fuzz(*device, BlockFor(fault, 500)), IsOk());
    EXPECT_THAT(findings_,
                testing::Contains(testing::Field(&Finding::signature, HasSubstr(fault.ops[0]))));
    for (const Finding& finding : findings_) {
      const std::string text = PrintProgram(finding.program);
      EXPECT_EQ(VerdictOn(*device, text).value(), Verdict::kWrongResult) << text;
      EXPECT_EQ(VerdictOn(*reference_, text).value(), Verdict::kPass) << text;
    }
  }
}

TEST_F(CampaignTest, MergesFailuresAndFindsTheSameInAnyBlock) {
  const Alteration fault = PlantedFaults()[0];
  const std::unique_ptr<Device> device = MakeAlteredDevice(fault);
  Block block = BlockFor(fault, 100);
  ASSERT_OK_AND_ASSIGN(const CampaignSummary summary, Fuzz(*device, block));
  EXPECT_GT(summary.failures, summary.findings);
  ASSERT_EQ(findings_.size(), 1);
  const Finding first = findings_[0];

  block.begin = first.index;
  block.end = first.index + 1;
  EXPECT_THAT(Fuzz(*device, block), IsOk());
  ASSERT_EQ(findings_.size(), 1);
  EXPECT_EQ(findings_[0].id, first.id);
  EXPECT_EQ(PrintProgram(findings_[0].program), PrintProgram(first.program));
}

TEST_F(CampaignTest, EndsAfterTheBatchInWhichItsTimeRunsOut) {
  Block block = SmallBlock(1'000'000'000);
  block.duration = std::chrono::milliseconds(0);
  ASSERT_OK_AND_ASSIGN(const CampaignSummary summary, Fuzz(*reference_, block));
  EXPECT_EQ(summary.programs, block.batch_size);
}

TEST_F(CampaignTest, RefusesBlocksThatMakeNoSense) {
  EXPECT_THAT(Fuzz(*reference_, {.generator_version = kGeneratorVersion + 1}),
              StatusIs(absl::StatusCode::kFailedPrecondition, HasSubstr("generator version")));
  EXPECT_THAT(Fuzz(*reference_, {.begin = 2, .end = 1}),
              StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("not a range")));
  EXPECT_THAT(Fuzz(*reference_, {.batch_size = 0}),
              StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("batch size")));
}

TEST(SlicesTest, KeepTheWritesThatAResultReadsAndNothingElse) {
  ASSERT_OK_AND_ASSIGN(const Program program,
                       ParseProgram("unused = input(f32, [2])\nx = input(f32, [2])\n"
                                    "a = exp(unused)\nx[0].neg_()\nb = sin(x)\nx.zero_()\n"
                                    "return a, b"));
  std::vector<std::string> texts;
  for (const Program& slice : Slices(program)) texts.push_back(PrintProgram(slice));
  EXPECT_THAT(texts[0], HasSubstr("exp"));
  for (const std::string& text : texts) {
    if (text.find("sin") == std::string::npos) continue;
    EXPECT_THAT(text, HasSubstr("neg_"));
    EXPECT_THAT(text, testing::Not(HasSubstr("unused")));
  }
  EXPECT_THAT(
      texts, testing::Contains(testing::AllOf(HasSubstr("sin"), testing::Not(HasSubstr("zero_")))));
}

}  // namespace
}  // namespace stridewise
