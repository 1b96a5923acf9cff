#include "core/fuzz/campaign.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tests/core/fuzz/watched_target.h"
#include "tests/faults/faults.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

using faults::AlteredTarget;
using faults::Kernel;
using faults::Plant;
using faults::Site;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

constexpr absl::string_view kTanh = "tanh-off-by-1e-4";
constexpr absl::string_view kTanhSignature = "wrong_result in tanh on f32";

class CampaignTest : public testing::Test {
 protected:
  absl::StatusOr<CampaignSummary> Fuzz(Target&& target, const Block& block,
                                       const Profile& profile = StrictProfile()) {
    return Fuzz(target, block, profile);
  }

  absl::StatusOr<CampaignSummary> Fuzz(Target& target, const Block& block,
                                       const Profile& profile = StrictProfile()) {
    findings_.clear();
    const auto on_progress = [&](const CampaignSummary& summary) {
      EXPECT_EQ(summary.findings, std::ssize(findings_));
      int64_t hits = 0;
      for (const auto& [id, count] : summary.hits) hits += count;
      EXPECT_EQ(hits, summary.failures);
      return absl::OkStatus();
    };
    const auto on_finding = [&](const Finding& finding) {
      findings_.push_back(finding);
      return absl::OkStatus();
    };
    return RunBlock(block, profile, target, {on_progress, on_finding}, DefaultAllocator(), stop_);
  }

  std::vector<std::string> Signatures() const {
    std::vector<std::string> signatures;
    signatures.reserve(findings_.size());
    for (const Finding& finding : findings_) signatures.push_back(finding.signature);
    return signatures;
  }

  static Block Over(std::vector<std::string> ops, std::vector<DType> dtypes, int64_t programs) {
    return {
        .seed = 1,
        .end = programs,
        .options = {
            .max_ops = 4, .ops = std::move(ops), .dtypes = std::move(dtypes), .max_elements = 500}};
  }
  static Block AroundTanh(int64_t programs) {
    return Over({"tanh", "add", "permute", "exp"}, {DType::kF32}, programs);
  }

  std::vector<Finding> findings_;
  StopToken stop_;
};

void AddOne(const Kernel& kernel) {
  kernel.MapResult([](double y) { return y + 1; });
}

TEST_F(CampaignTest, TheReferencePassesSharpChecksInOneCallABatch) {
  const Block block{.seed = 1, .end = 1024, .options = {.max_elements = 1000}};
  for (const Profile* profile : {&StrictProfile(), &DefaultProfile()}) {
    WatchedTarget target(Plant({}));
    ASSERT_OK_AND_ASSIGN(const CampaignSummary summary, Fuzz(target, block, *profile));
    EXPECT_THAT(Signatures(), IsEmpty());
    EXPECT_EQ(summary.programs, 1024);
    EXPECT_EQ(target.calls, 1024 / block.batch_size);
    EXPECT_GE(summary.tightness.overall.value(), 0.9);
    EXPECT_GT(summary.coverage.Counts().size(), 500);
  }
}

TEST_F(CampaignTest, GivesOneFaultTheSameFindingInEveryBlock) {
  std::set<std::string> ids;
  for (const int64_t shard : {0, 1, 2}) {
    Block block = AroundTanh(150);
    block.begin = shard;
    block.step = 3;
    ASSERT_OK_AND_ASSIGN(const CampaignSummary summary, Fuzz(Plant({kTanh}), block));
    EXPECT_EQ(summary.programs, 50);
    EXPECT_GT(summary.failures, 5);
    ASSERT_THAT(Signatures(), ElementsAre(kTanhSignature));
    const Finding& finding = findings_[0];
    ids.insert(finding.id);
    EXPECT_EQ(finding.index % 3, shard);
    EXPECT_EQ(finding.program.nodes.size(), 1);
    EXPECT_EQ(PrintProgram(finding.original),
              PrintProgram(*GenerateProgram(block.seed, finding.index, block.options)));
    EXPECT_EQ(finding.reproduced, finding.reruns);
    EXPECT_EQ(VerdictOnText(Plant({kTanh}), finding.program).value(), Verdict::kWrongResult);
  }
  EXPECT_EQ(ids.size(), 1);
}

TEST_F(CampaignTest, GivesAFaultOfAWholeFamilyOneFinding) {
  const AlteredTarget target(
      {{"elementwise", [](const Site& s) { return s.on_floats() && s.layout().offset > 0; },
        AddOne}});
  Block block =
      Over({"sin", "mul", "floor", "maximum", "lerp", "sigmoid"}, {DType::kF32, DType::kF64}, 300);
  ASSERT_OK_AND_ASSIGN(const CampaignSummary summary, Fuzz(WatchedTarget(target), block));
  EXPECT_GT(summary.failures, 10);
  EXPECT_THAT(Signatures(), ElementsAre("wrong_result in elementwise ops on f32 with an offset"));
}

TEST_F(CampaignTest, KeepsApartFaultsInOneOp) {
  const AlteredTarget target({
      {"sum", [](const Site& s) { return s.on_floats() && faults::HasTail(s.lane_length(), 8); },
       AddOne},
      {"sum", [](const Site& s) { return s.on_floats() && s.lane_length() >= 320; }, AddOne},
      {"sum", [](const Site& s) { return s.on_floats() && faults::IsBroadcast(s.layout()); },
       AddOne},
      {"sum", [](const Site& s) { return s.on(DType::kF16); }, AddOne},
  });
  Block block = Over({"sum"}, {DType::kF32, DType::kF16}, 1000);
  block.options.max_ops = 1;
  block.options.max_rank = 2;
  block.options.max_elements = 2000;
  block.options.size_weights = {{2, 2}, {4, 2}, {13, 1}, {384, 1}};
  ASSERT_THAT(Fuzz(WatchedTarget(target), block), IsOk());
  EXPECT_THAT(Signatures(),
              UnorderedElementsAre("wrong_result in sum on f32 with 8 or more elements",
                                   "wrong_result in sum on f32 with 256 or more elements",
                                   "wrong_result in sum on f32 with a broadcast input",
                                   "wrong_result in sum on f16"));
}

TEST_F(CampaignTest, KeepsApartFaultsThatArePlantedTogether) {
  const std::vector<absl::string_view> names = {kTanh,
                                                "amax-loses-nan",
                                                "argmax-takes-last-tie",
                                                "argmax-returns-i32",
                                                "cat-refuses-empty-operand",
                                                "integer-floor-divide-truncates",
                                                "softmax-crashes-on-0d"};
  Block block{.seed = 1, .end = 3000, .options = faults::AimedAt(names)};
  block.options.max_ops = 3;
  block.options.max_elements = 200;
  ASSERT_THAT(Fuzz(Plant(names), block), IsOk());
  EXPECT_LE(findings_.size(), 2 * names.size());
  for (const absl::string_view name : names) {
    const auto shows_it = [&](const Finding& finding) {
      return VerdictOnText(Plant({name}), finding.program).value() == finding.judgement.verdict;
    };
    EXPECT_TRUE(std::any_of(findings_.begin(), findings_.end(), shows_it)) << name;
  }
}

TEST_F(CampaignTest, CountsWhatAKnownFindingExplainsWithoutMinimizing) {
  Block block = AroundTanh(96);
  ASSERT_OK_AND_ASSIGN(const CampaignSummary first, Fuzz(Plant({kTanh}), block));
  const Finding finding = findings_.at(0);
  block.known = {{finding.id, finding.program, Verdict::kWrongResult, finding.signature}};
  WatchedTarget target(Plant({kTanh}));
  ASSERT_OK_AND_ASSIGN(const CampaignSummary second, Fuzz(target, block));
  EXPECT_THAT(Signatures(), IsEmpty());
  EXPECT_EQ(second.hits, first.hits);
  EXPECT_LT(target.calls, second.failures);
}

TEST_F(CampaignTest, LearnsFromAKnownProgramThatWasNeverMinimized) {
  ASSERT_OK_AND_ASSIGN(const Program old,
                       ParseProgram("x = input(f32, [7, 5])\nreturn (x.t() * 2).tanh()[1:]"));
  Block block = AroundTanh(96);
  block.known = {{"old", old, Verdict::kWrongResult, "wrong_result in tanh on floats"}};
  AlteredTarget both({faults::FaultNamed(kTanh).alteration, {"exp", faults::OnFloats, AddOne}});
  ASSERT_OK_AND_ASSIGN(CampaignSummary summary, Fuzz(both, block));
  EXPECT_THAT(Signatures(), ElementsAre("wrong_result in exp on f32"));
  EXPECT_GT(summary.hits["old"], 5);
}

TEST_F(CampaignTest, SteersAwayFromWhatItHasFound) {
  Block block = AroundTanh(300);
  ASSERT_OK_AND_ASSIGN(const CampaignSummary plain, Fuzz(Plant({kTanh}), block));
  block.avoid_known = true;
  ASSERT_OK_AND_ASSIGN(const CampaignSummary steered, Fuzz(Plant({kTanh}), block));
  EXPECT_EQ(steered.programs, 300);
  EXPECT_LT(2 * steered.failures, plain.failures);
}

TEST_F(CampaignTest, ReportsTheProgramAsItFailedIfToldNotToMinimize) {
  Block block = AroundTanh(64);
  block.minimize = false;
  ASSERT_THAT(Fuzz(Plant({kTanh}), block), IsOk());
  ASSERT_THAT(Signatures(), ElementsAre("wrong_result in tanh"));
  EXPECT_EQ(PrintProgram(findings_[0].program), PrintProgram(findings_[0].original));
}

TEST_F(CampaignTest, ReportsAnErrorThatAWrongShapeLeadsToAsThatShape) {
  const auto misshape = [](absl::Span<const Trial> trials, std::vector<Answer>& answers) {
    for (size_t i = 0; i < trials.size(); ++i) {
      const Program& program = *trials[i].program;
      if (!HasOp(program, "tanh")) continue;
      if (program.nodes.back().op->code == OpCode(ElementwiseOp::kTanh)) {
        answers[i].outputs[0].layout = ContiguousLayout({0, 0});
      } else {
        answers[i] = {Outcome::kError, "shapes do not fit"};
      }
    }
    return absl::OkStatus();
  };
  Block block = Over({"tanh", "exp"}, {DType::kF32}, 30);
  block.options.min_ops = 3;
  ASSERT_THAT(Fuzz(WatchedTarget(Plant({}), misshape), block).status(), IsOk());
  EXPECT_THAT(Signatures(), ElementsAre("wrong_metadata in tanh on f32: has shape"));
}

TEST_F(CampaignTest, HeedsAProfilesCapOnCandidatesAndShareOfLargePrograms) {
  Profile profile = StrictProfile();
  profile.candidates_per_call = 2;
  profile.large_percent = 100;
  size_t most_later = 0;
  int large = 0;
  bool is_first = true;
  const auto watch = [&](absl::Span<const Trial> trials, std::vector<Answer>& /*answers*/) {
    std::set<const Program*> programs;
    for (const Trial& trial : trials) programs.insert(trial.program);
    if (!std::exchange(is_first, false)) {
      most_later = std::max(most_later, programs.size());
      return absl::OkStatus();
    }
    for (const Program* program : programs)
      large += std::ranges::max(program->storage_bytes) > 16'000 ? 1 : 0;
    return absl::OkStatus();
  };
  Block block = Over({"tanh"}, {DType::kF32}, 1);
  block.options.max_ops = block.options.min_rank = 1;
  block.options.max_elements = 5000;
  ASSERT_THAT(Fuzz(WatchedTarget(Plant({kTanh}), watch), block, profile).status(), IsOk());
  EXPECT_EQ(large, 1);
  EXPECT_EQ(most_later, 2);
}

TEST_F(CampaignTest, RunsEachProgramOnSeveralSetsOfValues) {
  Block block = AroundTanh(32);
  block.input_sets = 3;
  WatchedTarget target(Plant({}), [](absl::Span<const Trial> trials, std::vector<Answer>&) {
    for (size_t i = 0; i < trials.size(); ++i) {
      EXPECT_EQ(trials[i].program, trials[i / 3 * 3].program);
      EXPECT_EQ(trials[i].inputs == trials[i / 3 * 3].inputs, i % 3 == 0);
    }
    return absl::OkStatus();
  });
  ASSERT_OK_AND_ASSIGN(const CampaignSummary summary, Fuzz(target, block));
  EXPECT_EQ(summary.programs, 32);
  EXPECT_EQ(target.trials, 96);
}

// Refuses each program with tanh if a program with exp is in the same call.
WatchedTarget::Hook ClashBetweenPrograms(bool also_within_one) {
  return [also_within_one](absl::Span<const Trial> trials, std::vector<Answer>& answers) {
    for (size_t i = 0; i < trials.size(); ++i) {
      for (size_t k = 0; k < trials.size(); ++k) {
        const bool is_other = trials[i].program != trials[k].program;
        if (HasOp(*trials[i].program, "tanh") && HasOp(*trials[k].program, "exp") &&
            (is_other || also_within_one)) {
          answers[i] = {Outcome::kError, "the names clash"};
        }
      }
    }
    return absl::OkStatus();
  };
}

TEST_F(CampaignTest, JoinsProgramsThatFailOnlyTogether) {
  Block block = AroundTanh(32);
  block.options.max_ops = 1;
  ASSERT_THAT(Fuzz(WatchedTarget(Plant({}), ClashBetweenPrograms(true)), block), IsOk());
  ASSERT_THAT(findings_, testing::Not(IsEmpty()));
  const Finding& finding = findings_[0];
  EXPECT_EQ(finding.program.nodes.size(), 2);
  EXPECT_TRUE(HasOp(finding.program, "tanh") && HasOp(finding.program, "exp"));
  EXPECT_GT(finding.reproduced, 0);
  EXPECT_THAT(finding.note, HasSubstr("only in a batch"));
}

TEST_F(CampaignTest, NamesTheCompanionsIfJoiningHidesTheFailure) {
  ASSERT_THAT(Fuzz(WatchedTarget(Plant({}), ClashBetweenPrograms(false)), AroundTanh(32)), IsOk());
  ASSERT_THAT(Signatures(), ElementsAre("error that does not recur alone: the names clash"));
  ASSERT_EQ(findings_[0].companions.size(), 1);
  EXPECT_TRUE(HasOp(findings_[0].companions[0], "exp"));
  EXPECT_EQ(findings_[0].reproduced, 0);
}

TEST_F(CampaignTest, DeliversTheFailureInHandWhenItIsStopped) {
  int calls = 0;
  WatchedTarget target(Plant({kTanh}), [&](absl::Span<const Trial>, std::vector<Answer>&) {
    if (++calls == 3) stop_.Cancel();
    return absl::OkStatus();
  });
  EXPECT_TRUE(absl::IsCancelled(Fuzz(target, AroundTanh(64)).status()));
  EXPECT_EQ(calls, 3);
  ASSERT_EQ(findings_.size(), 1);
  EXPECT_THAT(findings_[0].note, HasSubstr("cut short"));
  EXPECT_EQ(VerdictOnText(Plant({kTanh}), findings_[0].program).value(), Verdict::kWrongResult);
}

TEST_F(CampaignTest, EndsAfterTheBatchInWhichItsTimeRunsOut) {
  Block block = AroundTanh(1'000'000'000);
  block.duration = std::chrono::milliseconds(0);
  ASSERT_OK_AND_ASSIGN(const CampaignSummary summary, Fuzz(Plant({}), block));
  EXPECT_EQ(summary.programs, block.batch_size);
}

TEST_F(CampaignTest, MinimizesATemplatesInstanceWithinItOrBeyond) {
  Block block{.seed = 1, .end = 16};
  ASSERT_OK_AND_ASSIGN(block.user_template,
                       UserTemplate::Parse("n = dim(16, 256, multiple_of=16)\n"
                                           "x = input(f32, [n, dim(2, 9)], low=2, high=4)\n"
                                           "return tanh(x * 0.25).t()"));
  ASSERT_THAT(Fuzz(Plant({kTanh}), block), IsOk());
  ASSERT_THAT(Signatures(), ElementsAre(kTanhSignature));
  EXPECT_EQ(findings_[0].program.nodes.size(), 1);

  block.keep_template = true;
  const auto only_instances = [](absl::Span<const Trial> trials, std::vector<Answer>&) {
    for (const Trial& trial : trials) EXPECT_EQ(trial.program->nodes.size(), 3);
    return absl::OkStatus();
  };
  ASSERT_THAT(Fuzz(WatchedTarget(Plant({kTanh}), only_instances), block), IsOk());
  ASSERT_THAT(Signatures(), ElementsAre(HasSubstr("wrong_result in mul, tanh, t on f32")));
  const Program& instance = findings_[0].program;

  const InputSpec& x = instance.inputs[0].spec;
  EXPECT_THAT(x.layout.shape, ElementsAre(16, 2));
  for (const Scalar element : ReadElements({x.dtype, x.layout, x.contents})) {
    EXPECT_THAT(element.ToDouble(), testing::AllOf(testing::Ge(2), testing::Lt(4)));
  }
  EXPECT_EQ(VerdictOnText(Plant({kTanh}), instance).value(), Verdict::kWrongResult);
}

TEST_F(CampaignTest, RefusesBlocksThatMakeNoSense) {
  const auto refusal = [&](const Block& block) { return Fuzz(Plant({}), block).status(); };
  const auto says = [](const char* cause) {
    return StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(cause));
  };
  EXPECT_THAT(refusal({.generator_version = kGeneratorVersion + 1}),
              StatusIs(absl::StatusCode::kFailedPrecondition, HasSubstr("generator version")));
  EXPECT_THAT(refusal({.begin = 2, .end = 1}), says("not a range"));
  EXPECT_THAT(refusal({.step = 0}), says("step"));
  EXPECT_THAT(refusal({.options = {.ops = {"tanhh"}}}), says("tanhh"));
  EXPECT_THAT(refusal({.batch_size = 0}), says("batch size"));
  EXPECT_THAT(refusal({.known = {{"a", {}, Verdict::kPass}}}), says("no failure"));
  EXPECT_THAT(refusal({.input_sets = -1}), says("input sets"));
}

}  // namespace
}  // namespace stridewise
