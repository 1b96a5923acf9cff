#include "tests/faults/faults.h"

#include <cmath>
#include <set>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"
#include "core/fuzz/campaign.h"
#include "core/program/inputs.h"
#include "core/program/text/parse.h"
#include "core/program/text/print.h"
#include "core/reference/rounding.h"
#include "core/status/macros.h"
#include "tests/faults/answers.h"
#include "tests/faults/variants.h"
#include "tests/status_matchers.h"

namespace stridewise::faults {
namespace {

struct Examination {
  Judgement judgement;
  bool differs_from_reference = false;
};

absl::StatusOr<Examination> Examine(const AlteredTarget& target, absl::string_view text,
                                    const Profile& profile = StrictProfile()) {
  ASSIGN_OR_RETURN(const Program program, ParseProgram(text));
  ASSIGN_OR_RETURN(const BoundInputs inputs, BindInputs(program));
  const Trial trial{&program, inputs.buffers};
  ASSIGN_OR_RETURN(const Answer answer, target.RunOne(trial));
  ASSIGN_OR_RETURN(const Answer plain, AlteredTarget().RunOne(trial));
  ASSIGN_OR_RETURN(const Judgement judgement, Judge(trial, answer, profile));
  return Examination{judgement, target.Concerns(program) && !AreIdentical(answer, plain)};
}

void ExpectRealOps(const Alteration& alteration) {
  for (const absl::string_view name : absl::StrSplit(alteration.ops, ' ')) {
    EXPECT_TRUE(absl::c_any_of(AllOps(), [&](const Op* op) { return IsAmong(*op, name); })) << name;
  }
}

void ExpectFlaggedWitness(const Fault& fault) {
  ASSERT_OK_AND_ASSIGN(const Examination plain, Examine(Plant({}), fault.witness));
  EXPECT_EQ(plain.judgement.verdict, Verdict::kPass) << plain.judgement.message;
  ASSERT_OK_AND_ASSIGN(const Examination planted, Examine(Plant({fault.name}), fault.witness));
  EXPECT_TRUE(planted.differs_from_reference);
  EXPECT_TRUE(IsFailure(planted.judgement.verdict));
}

TEST(PlantedFaultsTest, EachFailsItsWitnessWhichTheReferencePasses) {
  std::set<absl::string_view> names;
  for (const Fault& fault : AllFaults()) {
    SCOPED_TRACE(fault.name);
    EXPECT_TRUE(names.insert(fault.name).second);
    ExpectRealOps(fault.alteration);
    ExpectFlaggedWitness(fault);
  }
}

TEST(PlantedFaultsTest, SeveralActAtOnce) {
  const AlteredTarget target =
      Plant({"tanh-off-by-1e-4", "argmax-returns-i32", "topk-hangs-on-k-0"});
  const auto verdict_on = [&](absl::string_view fault) {
    return Examine(target, FaultNamed(fault).witness).value().judgement.verdict;
  };
  EXPECT_EQ(verdict_on("tanh-off-by-1e-4"), Verdict::kWrongResult);
  EXPECT_EQ(verdict_on("argmax-returns-i32"), Verdict::kWrongMetadata);
  EXPECT_EQ(verdict_on("topk-hangs-on-k-0"), Verdict::kHang);
  EXPECT_EQ(verdict_on("sum-drops-vector-tail"), Verdict::kPass);
}

TEST(CorrectVariantsTest, EachDiffersFromTheReferenceAndPasses) {
  for (const Variant& variant : CorrectVariants()) {
    SCOPED_TRACE(variant.name);
    absl::c_for_each(variant.alterations, ExpectRealOps);
    ASSERT_OK_AND_ASSIGN(const Examination result, Examine(AlteredTarget(variant.alterations),
                                                           variant.witness, *variant.profile));
    EXPECT_TRUE(result.differs_from_reference);
    EXPECT_EQ(result.judgement.verdict, Verdict::kPass) << result.judgement.message;
  }
}

constexpr double kRoughUlps = 1e6;

// Half of the elements go to one end of what the profile allows.
void MakeRough(const Kernel& k) {
  int turn = 0;
  k.MapResult([&](double y) {
    if (!std::isnormal(static_cast<float>(y)) || std::abs(y) == 1) return y;
    const double share = std::clamp((++turn * 37 % 101 / 25.0) - 2, -1.0, 1.0);
    return y + (share * (kRoughUlps - 1) * reference::Ulp(y, DType::kF32));
  });
}

TEST(CorrectVariantsTest, EveryOpCarriesWideIntervalsSoundly) {
  Profile profile = StrictProfile();
  profile.accuracy.exceptions = {{ElementwiseOp::kTanh, {.ulps = kRoughUlps}}};
  AlteredTarget target({{"tanh", On<DType::kF32>, MakeRough}});
  const CampaignObserver observer{.on_finding = [](const Finding& finding) {
    ADD_FAILURE() << finding.judgement.message << "\n" << PrintProgram(finding.program);
    return absl::OkStatus();
  }};
  for (const Op* op : AllOps()) {
    Block block{.seed = 1, .end = 30};
    block.options.ops = {"tanh", op->name};
    block.options.min_ops = 4;
    block.options.max_elements = 1000;
    block.options.dtypes = {DType::kF32};
    // Some ops take no f32.
    if (!CheckOptions(block.options).ok()) block.options.dtypes.clear();
    EXPECT_THAT(RunBlock(block, profile, target, observer).status(), IsOk()) << op->name;
  }
}

}  // namespace
}  // namespace stridewise::faults
