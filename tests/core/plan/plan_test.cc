#include <string>
#include <vector>

#include "core/plan/coordinates.h"
#include "core/plan/summary.h"
#include "core/program/text/parse.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

using testing::ElementsAre;

constexpr int64_t kMatrixBytes = int64_t{4} * 512 * 256;

// Plans `body`, in which x and y are 512 x 256 matrices.
PlanSummary PlanOf(const std::string& body) {
  const std::string inputs = "x = input(f32, [512, 256])\ny = input(f32, [512, 256])\n";
  return SummarizePlan(ParseProgram(inputs + body).value()).value();
}

std::vector<std::string> Kinds(const std::string& body) {
  std::vector<std::string> kinds;
  for (const KernelSummary& kernel : PlanOf(body).kernels) kinds.push_back(kernel.kind);
  return kinds;
}

std::string Repeated(const std::string& line, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += absl::StrCat("i = ", i, "\n", line, "\n");
  return text;
}

TEST(FusionTest, ViewsAloneNeedNoKernel) {
  EXPECT_THAT(Kinds("return x.T[::2].unsqueeze(0)"), ElementsAre());
}

TEST(FusionTest, ViewsAndElementwiseOpsMakeOneKernel) {
  for (const char* body : {
           "return (exp(x) + y).T[1:, ::2] * 2",
           "return (x.T * 2).reshape(-1) + 1",
           "return (x + y).view(64, 8, 256).permute(1, 0, 2).flip(0) + 1",
           "return (x * y).diagonal() + 1",
           "return (x[0] * 2).repeat(3) + 1",
           "return relu(cat([x, y * 2, x[:, :3]], 1))",
           "return x * roll(y, 5, 1)",
           "return (x * 2).view(i32) + 1",
       }) {
    EXPECT_THAT(Kinds(body), ElementsAre("cell")) << body;
  }
}

TEST(FusionTest, ContiguousOperandsCoalesceToOneAxis) {
  const PlanSummary plan = PlanOf("return x * y + 1");
  EXPECT_THAT(plan.kernels.at(0).domain, ElementsAre(512 * 256));
  EXPECT_THAT(plan.kernels[0].ops, ElementsAre("mul", "add"));
  EXPECT_EQ(plan.kernels[0].bytes_read, 2 * kMatrixBytes);
  EXPECT_EQ(plan.peak_bytes, 3 * kMatrixBytes);
}

TEST(FusionTest, NestedReductionsMakeOneRowKernel) {
  for (const char* body : {
           "return softmax(x * 0.5 + y, 1)",
           "e = exp(x - x.amax(1, True))\nreturn e / e.sum(1, True)",
           "return layer_norm(x, [256]) + y",
           "return var_mean(x * y, dim=1)",
           "return x.sum(1).square().sum()",
       }) {
    EXPECT_THAT(Kinds(body), ElementsAre("row")) << body;
  }
}

TEST(FusionTest, OutputsThatShareInputsShareAPass) {
  EXPECT_THAT(Kinds("t = exp(x)\nreturn t + y, t * y"), ElementsAre("cell"));
  EXPECT_THAT(Kinds("t = exp(x)\nreturn sum(t * y), sum(t * t)"), ElementsAre("multi-agg"));
  EXPECT_THAT(Kinds("return max(tanh(x), 1)"), ElementsAre("cell"));
}

TEST(FusionTest, AReductionIsNotRepeatedForEachRow) {
  EXPECT_THAT(Kinds("return x - x.mean(0)"), ElementsAre("cell", "cell"));
}

TEST(FusionTest, OnlyLargeProductsGoToBlas) {
  EXPECT_THAT(Kinds("return x @ y.T"), ElementsAre("matmul"));
  EXPECT_THAT(Kinds("return relu(x @ y[0])"), ElementsAre("cell"));
}

TEST(FusionTest, UnusedResultsAreNotComputed) {
  EXPECT_THAT(Kinds("t = x @ y.T\nreturn x + 1"), ElementsAre("cell"));
}

TEST(FusionTest, ALongChainIsCutIntoFewKernels) {
  const PlanSummary plan = PlanOf(Repeated("x = x * y", 3000) + "return x");
  EXPECT_THAT(plan.kernels.size(), testing::AllOf(testing::Gt(4), testing::Lt(20)));
  EXPECT_LE(plan.peak_bytes, 4 * kMatrixBytes);
}

TEST(FusionTest, CopiesAndCostlyOpsCountTowardAKernelsSize) {
  EXPECT_GT(Kinds(Repeated("x = x.flip(0)", 5000) + "return x").size(), 10);
  EXPECT_GT(Kinds(Repeated("x = x.erf()", 180) + "return x").size(), 6);
}

TEST(FusionTest, RefusesAProductWhoseSizeOverflows) {
  ASSERT_OK_AND_ASSIGN(
      const Program program,
      ParseProgram("a = ones([1, 1]).expand(2**22, 2**20)\nreturn (a @ a.T)[0, 0] + 1"));
  EXPECT_THAT(SummarizePlan(program),
              StatusIs(absl::StatusCode::kInvalidArgument, testing::HasSubstr("overflow")));
}

TEST(BufferTest, MemoryDoesNotGrowWithAChainsLength) {
  EXPECT_LE(PlanOf(Repeated("x = x.softmax(1)", 60) + "return x").peak_bytes, 6 * kMatrixBytes);
  EXPECT_LE(PlanOf(Repeated("y = y + x[:, i:i + 8] @ x[:8]", 60) + "return y").peak_bytes,
            10 * kMatrixBytes);
}

TEST(BufferTest, ReadsBetweenSmallWritesCopyNothing) {
  for (const char* step : {"s = s + x[:, i]\nx[i] = 1", "s = s + x.sum()\nx[i] = 1"}) {
    EXPECT_LT(PlanOf("s = 0\n" + Repeated(step, 40) + "return s").peak_bytes, 3 * kMatrixBytes)
        << step;
  }
}

TEST(BufferTest, WritesInPlaceWhenTheOldContentsAreDead) {
  for (const char* body : {"x.mul_(2).add_(y)\nreturn x", "x[:, ::2] += 1\nreturn x",
                           "x.add_(y)\ny.mul_(x)\nreturn x, y"}) {
    const PlanSummary plan = PlanOf(body);
    EXPECT_EQ(plan.kernels.size(), 1) << body;
    EXPECT_EQ(plan.peak_bytes, 2 * kMatrixBytes) << body;
  }
}

TEST(BufferTest, AShiftCopiesOnlyWhatMoves) {
  EXPECT_EQ(PlanOf("x[1:3] = x[0:2].clone()\nreturn x").peak_bytes,
            (2 * kMatrixBytes) + (kMatrixBytes / 256));
}

TEST(CoordinatesTest, UnflattensOrAsksForAFactor) {
  const Layout matrix = ContiguousLayout({4, 6});
  const auto diagonal = std::get<Coordinates>(Unflatten(matrix, {1, {{0, 7}}}, {{4}}));
  EXPECT_THAT(diagonal, ElementsAre(Affine::Of(0), Affine{1, {{0, 1}}}));
  EXPECT_EQ(std::get<Refinement>(Unflatten(matrix, Affine::Of(0), {{24}})).at, 6);
  EXPECT_TRUE(std::holds_alternative<std::monostate>(Unflatten(matrix, Affine::Of(0), {{23}})));
}

TEST(CoordinatesTest, CutsAnAxisWhereItCrossesIntoTheNextOperand) {
  const Dims ends = {5, 12};
  EXPECT_EQ(std::get<size_t>(FindSegment(ends, {5, {{0, 1}}}, {{7}})), 1);
  EXPECT_EQ(std::get<Refinement>(FindSegment(ends, {0, {{0, 2}}}, {{6}})).at, 3);
  EXPECT_EQ(std::get<Refinement>(FindSegment(ends, {11, {{0, -1}}}, {{12}})).at, 7);
}

}  // namespace
}  // namespace stridewise
