#include "core/fuzz/coverage.h"

#include <map>
#include <string>
#include <utility>

#include "core/fuzz/profile/profile.h"
#include "core/program/text/parse.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

TEST(CoverageTest, CountsACallOnceInEachCellThatItsDataTouches) {
  ASSERT_OK_AND_ASSIGN(const Program program,
                       ParseProgram("x = input(f16, [2, 2], strides=[1, 2])\n"
                                    "y = ones(2, 2)\n"
                                    "return x + x, x + y, y.gather(0, input(i64, [1, 1]))"));
  Coverage coverage;
  coverage.Add(program);
  coverage.Add(program);
  const std::map<CoverageCell, int64_t> expected = {
      {{"add", DType::kF16, LayoutKind::kPermuted}, 4},
      {{"add", DType::kF32, LayoutKind::kContiguous}, 2},
      {{"gather", DType::kF32, LayoutKind::kContiguous}, 2},
      {{"ones", DType::kF32, LayoutKind::kContiguous}, 2},
  };
  EXPECT_EQ(coverage.Counts(), expected);
}

TEST(CoverageTest, ReachesWhatTheOptionsAndTheOpsAllow) {
  using Cell = std::pair<std::string, DType>;
  GeneratorOptions options{.ops = {"bitwise_and", "softmax", "quantize_per_tensor", "relu_"},
                           .dtypes = {DType::kI32, DType::kF32, DType::kQU8}};
  options.op_weights["relu"] = 0;
  EXPECT_THAT(
      ReachableCells(options),
      testing::ElementsAre(Cell("bitwise_and", DType::kI32), Cell("softmax", DType::kI32),
                           Cell("softmax", DType::kF32), Cell("quantize_per_tensor", DType::kF32)));

  EXPECT_THAT(ReachableCells({.support = ProfileNamed("nnapi-1.0")->support}),
              testing::ElementsAre(Cell("reshape", DType::kF32), Cell("reshape", DType::kQU8),
                                   Cell("cat", DType::kF32), Cell("cat", DType::kQU8)));
}

}  // namespace
}  // namespace stridewise
