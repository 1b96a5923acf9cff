// What each freedom of an Accuracy newly accepts, and what it still refuses.
#include "core/reference/accuracy.h"

#include <string>

#include "absl/strings/str_join.h"
#include "core/program/inputs.h"
#include "core/program/text/parse.h"
#include "core/reference/oracle.h"
#include "tests/status_matchers.h"

namespace stridewise::reference {
namespace {

// The bounds of all the outputs' elements, as in "1; [2, 3]".
std::string Accepted(const std::string& text, const Accuracy& accuracy) {
  const Program program = ParseProgram(text).value();
  const Acceptance acceptance =
      Accept(program, BindInputs(program).value().buffers, accuracy).value();
  std::vector<std::string> bounds;
  for (const Array& output : acceptance.outputs) {
    for (int64_t i = 0; i < output.size(); ++i)
      bounds.push_back(ToString(output[i], output.dtype()));
  }
  return absl::StrJoin(bounds, "; ");
}

TEST(AccuracyTest, AnOpThatDropsNanIsFreeOnlyWhereThereIsOne) {
  const std::string x = "x = input(f32, [3, 3], data=[nan, 1, 2, 2, nan, 1, 1, 2, 0])\nreturn ";
  const Accuracy drops{.nan_dropping_ops = {ReductionOp::kAmax, ReductionOp::kArgmin,
                                            ReductionOp::kCummin, ElementwiseOp::kRelu,
                                            ElementwiseOp::kMinimum, ElementwiseOp::kClamp}};
  EXPECT_EQ(Accepted(x + "amax(x, [1])", {}), "nan; nan; 2.0");
  EXPECT_EQ(Accepted(x + "amax(x, [1])", drops), "[-inf, 2.0] or nan; [-inf, 2.0] or nan; 2.0");
  EXPECT_EQ(Accepted(x + "amin(x, [1])", drops), "nan; nan; 0.0");
  EXPECT_EQ(Accepted(x + "argmin(x, 1)", {}), "0; 1; 2");
  EXPECT_EQ(Accepted(x + "argmin(x, 1)", drops), "[0, 1]; [1, 2]; 2");
  EXPECT_EQ(Accepted(x + "cummin(x[1], 0).values", drops), "2.0; 2.0 or nan; 1.0 or nan");
  EXPECT_EQ(Accepted(x + "relu(x[0])", drops), "0.0 or nan; 1.0; 2.0");
  EXPECT_EQ(Accepted(x + "minimum(x[0], x[1])", drops), "2.0 or nan; 1.0 or nan; 1.0");
  EXPECT_EQ(Accepted(x + "clamp(x[0], min=1.5)", drops), "1.5 or nan; 1.5; 2.0");
}

TEST(AccuracyTest, Tf32CutsOnlyTheF32OperandsOfProducts) {
  // The first is 1 + 3 / 4096, between the TF32 values 1 and 1 + 4 / 4096.
  const std::string x = "x = input(f32, [2], data=[1.000732421875, 2047.0])\nreturn ";
  const Accuracy tf32{.matmul_input_precision = 11};
  EXPECT_EQ(Accepted(x + "dot(x[:1], ones(1))", {}), "1.0007324");
  const Program program = ParseProgram(x + "dot(x[:1], ones(1))").value();
  const Bound cut =
      Accept(program, BindInputs(program).value().buffers, tf32).value().outputs[0][0];
  for (const double correct : {1.0, 1.000732421875, 1.0009765625}) {
    EXPECT_TRUE(cut.Contains(Scalar::Float(correct))) << correct;
  }
  for (const double wrong : {0.99999, 1.001}) EXPECT_FALSE(cut.Contains(Scalar::Float(wrong)));
  EXPECT_EQ(
      Accepted(x + "dot(x[1:], x[1:]), x[0] * 1, dot(x[:1].double(), ones(1).double())", tf32),
      "4190209.0; 1.0007324; 1.000732421875");
}

TEST(AccuracyTest, ANarrowAccumulatorMayLoseSmallTermsButNotExactSums) {
  const std::string x = "x = input(f16, [5], data=[2048, 1, 1, 1, 1])\nreturn ";
  const Accuracy narrow{.may_accumulate_narrow = true};
  for (const char* sum : {"sum(x)", "dot(x, ones_like(x))", "cumsum(x, 0)[-1]"}) {
    EXPECT_EQ(Accepted(x + sum, {}), "2052.0");
    const Program program = ParseProgram(x + sum).value();
    const Bound total =
        Accept(program, BindInputs(program).value().buffers, narrow).value().outputs[0][0];
    EXPECT_TRUE(total.Contains(Scalar::Float(2048)) && total.Contains(Scalar::Float(2052))) << sum;
    EXPECT_FALSE(total.Contains(Scalar::Float(2040))) << sum;
  }
  EXPECT_EQ(Accepted(x + "sum(x[1:]), sum(x.float())", narrow), "4.0; 2052.0");
}

TEST(AccuracyTest, QuantizedStepsApplyOnlyWhereElementsAreRounded) {
  const std::string x = "x = input(qu8, [2], scale=0.5, zero_point=0, data=[0, 6])\nreturn ";
  const Accuracy off_by_one{.quantized_steps = 1};
  const std::string rounded = x + "cat([x], scale=1, zero_point=0), x.mean(), (x + x)[1]";
  EXPECT_EQ(Accepted(rounded, {}), "0; 3; 3; 12");
  EXPECT_EQ(Accepted(rounded, off_by_one), "[0, 1]; [2, 4]; [2, 4]; [11, 13]");
  EXPECT_EQ(Accepted(x + "cat([x]), relu(x), amax(x), x.dequantize()", off_by_one),
            "0; 6; 0; 6; 6; 0.0; 3.0");
}

TEST(AccuracyTest, AFlushedSubnormalTiesWithZero) {
  const std::string text = "return argmax(input(f32, [3], data=[-2.0, 0.0, 1e-40]))";
  EXPECT_EQ(Accepted(text, {}), "2");
  EXPECT_EQ(Accepted(text, {.may_flush_subnormals = true}), "[1, 2]");
}

TEST(AccuracyTest, AResultThatIsNotRoundedReachesTheNextOp) {
  const std::string x = "x = input(f16, [2], data=[400.0, 45.0])\nreturn ";
  const Accuracy wide{.may_skip_rounding = true};
  EXPECT_EQ(Accepted(x + "isinf(x * x), (x * 91).double()[1]", {}), "True; False; 4096.0");
  EXPECT_EQ(Accepted(x + "isinf(x * x), (x * 91).double()[1]", wide),
            "[False, True]; False; [4095.0, 4096.0]");
  const std::string round_trip = "return input(f32, [2], data=[2049.0, 70000.0]).half().float()";
  EXPECT_EQ(Accepted(round_trip, {}), "2048.0; inf");
  EXPECT_EQ(Accepted(round_trip, wide), "[2048.0, 2049.0]; [70000.0, inf]");
}

}  // namespace
}  // namespace stridewise::reference
