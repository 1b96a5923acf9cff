#include <algorithm>
#include <numeric>
#include <vector>

#include "core/program/builder.h"
#include "core/program/drawing.h"
#include "core/program/inputs.h"
#include "core/program/text/parse.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

auto RefusedWith(const char* text) {
  return StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(text));
}

// A view of an i32 storage that holds 0, 1, 2 and so on.
Tensor Counting(const Layout& layout) {
  std::vector<Scalar> storage(8);
  for (int64_t i = 0; i < 8; ++i) storage[i] = Scalar::Int(i);
  return {DType::kI32, layout, ContentsFromStorage(DType::kI32, storage).value()};
}

std::vector<double> StorageOf(DType dtype, const BufferPtr& buffer) {
  std::vector<double> values;
  const Layout flat = ContiguousLayout({buffer->size() / SizeOf(dtype)});
  for (const Scalar value : ReadElements({dtype, flat, buffer})) values.push_back(value.ToDouble());
  return values;
}

absl::StatusOr<BoundInputs> BindText(absl::string_view inputs,
                                     const std::vector<SuppliedInput>& supplied = {},
                                     const InputOptions& options = {}) {
  ASSIGN_OR_RETURN(const Program program, ParseProgram(absl::StrCat(inputs, "\nreturn x")));
  return BindInputs(program, supplied, options);
}

TEST(BuilderTest, AWriteGivesItsTargetAndAViewSharesItsStorage) {
  ProgramBuilder builder;
  ASSERT_OK_AND_ASSIGN(const ValueId x, builder.AddInput({"x", DType::kF32, {{2, 3}}}));
  ASSERT_OK_AND_ASSIGN(const ValueIds view, builder.Apply("t", {x}));
  ASSERT_OK_AND_ASSIGN(const ValueIds copy, builder.Apply("reshape", {view[0], Dims{6}}));
  ASSERT_OK_AND_ASSIGN(const ValueIds written, builder.Apply("neg_", {view[0]}));
  EXPECT_EQ(builder[view[0]].storage, builder[x].storage);
  EXPECT_NE(builder[copy[0]].storage, builder[x].storage);
  EXPECT_EQ(written, view);
}

TEST(BuilderTest, ReshapingInPlaceShowsUnderEveryNameOfTheTensorButNotInItsViews) {
  ASSERT_OK_AND_ASSIGN(const Program program, ParseProgram(R"(
x = input(f32, [2, 3])
same, view = x.contiguous(), x.view(2, 3)
x.t_()
return same, view)"));
  EXPECT_THAT(program[program.outputs[0]].layout.shape, ElementsAre(3, 2));
  EXPECT_THAT(program[program.outputs[1]].layout.shape, ElementsAre(2, 3));
}

TEST(BuilderTest, AnErrorLeavesItAsItWas) {
  ProgramBuilder builder(1);
  ASSERT_OK_AND_ASSIGN(const ValueId x, builder.AddInput({"x", DType::kF32, {{2}}}));
  EXPECT_THAT(builder.AddInput({"x"}), RefusedWith("same name"));
  EXPECT_THAT(builder.AddInput({"a b"}), RefusedWith("identifier"));
  EXPECT_THAT(builder.Apply("neg", {ValueId{-1}}), RefusedWith("no value -1"));
  EXPECT_THAT(builder.Apply("view", {x, Dims{3}}), RefusedWith("view: "));
  EXPECT_EQ(builder.program().values.size(), 1U);
  EXPECT_THAT(builder.Apply("neg", {x}), IsOk());
  EXPECT_THAT(builder.Apply("neg", {x}), RefusedWith("limit of 1 ops"));
}

TEST(BuilderTest, WritesToInterleavedElementsThatDoNotCollide) {
  EXPECT_THAT(BindText("x = input(f32, [3, 2], strides=[2, 3])\nx += 1"), IsOk());
  EXPECT_THAT(BindText("x = input(f32, [3, 2], strides=[2, 4])\nx += 1"), RefusedWith("one place"));
}

TEST(InputsTest, DataFollowsTheLayoutAndLeavesZerosBetween) {
  ASSERT_OK_AND_ASSIGN(
      const BoundInputs bound,
      BindText("x = input(i8, [2, 2], strides=[1, 3], offset=1, data=[1, 2, 3, 4])"));
  EXPECT_THAT(StorageOf(DType::kI8, bound.buffers[0]), ElementsAre(0, 1, 3, 0, 2, 4));
  EXPECT_THAT(BindText("x = input(i8, [1], data=[200])"), RefusedWith("200"));
}

TEST(InputsTest, ASuppliedTensorIsCopiedOnlyIfItsLayoutDiffers) {
  const Tensor rows = Counting({{2, 2}, {2, 1}});
  ASSERT_OK_AND_ASSIGN(const BoundInputs same, BindText("x = input(i32, [2, 2])", {{"x", rows}}));
  EXPECT_EQ(same.buffers[0], rows.buffer);
  ASSERT_OK_AND_ASSIGN(const BoundInputs copied,
                       BindText("x = input(i32, [2, 2], strides=[1, 3])", {{"x", rows}}));
  EXPECT_THAT(StorageOf(DType::kI32, copied.buffers[0]), ElementsAre(0, 2, 0, 1, 3));
}

TEST(InputsTest, RefusesATensorThatIsNotAsDeclared) {
  const Tensor pair = Counting({{2}, {1}});
  EXPECT_THAT(BindText("x = input(i32, [2])", {{"X", pair}}), RefusedWith("did you mean 'x'?"));
  EXPECT_THAT(BindText("x = input(f32, [2])", {{"x", pair}}), RefusedWith("given i32[2]"));
  EXPECT_THAT(BindText("x = input(i32, [3])", {{"x", pair}}), RefusedWith("declared as i32[3]"));
  EXPECT_THAT(BindText("x = input(i32, [2])", {{"x", Counting({{2}, {8}})}}),
              RefusedWith("out of bounds"));
  EXPECT_THAT(BindText("x = input(i32, [2], strides=[0])", {{"x", pair}}),
              RefusedWith("differ in the given tensor"));
}

TEST(InputsTest, TensorsThatShareABufferStayAliased) {
  const Tensor even = Counting({{3}, {2}});
  const Tensor shifted{even.dtype, {{3}, {1}, 4}, even.buffer};
  ASSERT_OK_AND_ASSIGN(
      const BoundInputs bound,
      BindText("x = input(i32, [3])\ny = input(i32, [3])\nx += y", {{"x", even}, {"y", shifted}}));
  ASSERT_TRUE(bound.program);
  const Program program = bound.program.value_or(Program());
  EXPECT_THAT(bound.buffers, ElementsAre(even.buffer, even.buffer));
  EXPECT_EQ(program[program.inputs[1].value].layout, shifted.layout);
  EXPECT_EQ(program[program.inputs[1].value].storage, program[program.outputs[0]].storage);
}

TEST(DrawingTest, FollowsThePublishedSplitMix64Sequence) {
  EXPECT_EQ(RandomBits(0, 0), 0xE220A8397B1DCDAFU);
  EXPECT_EQ(RandomBits(0, 1), 0x6E789E6AA1B965F4U);
}

std::vector<double> Drawn(DType dtype, absl::string_view arguments, uint64_t seed = 0) {
  const std::string text = absl::StrCat("x = input(", Name(dtype), ", ", arguments, ")");
  return StorageOf(dtype, BindText(text, {}, {seed}).value().buffers[0]);
}

TEST(DrawingTest, FillsTheRangeAndExcludesItsEnd) {
  for (const DTypeInfo& info : kDTypes) {
    const std::vector<double> values = Drawn(
        info.dtype, absl::StrCat("[20000], low=0, high=2", info.quantized ? ", scale=0.1" : ""));
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    EXPECT_GE(*least, 0) << info.name;
    EXPECT_LT(*most, 2) << info.name;
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / 20000;
    EXPECT_NEAR(mean, IsFloat(info.dtype) ? 1 : 0.5, 0.02) << info.name;
  }
}

TEST(DrawingTest, DependsOnTheSeedAndNotOnTheSize) {
  std::vector<double> many = Drawn(DType::kBF16, "[140000]", 7);
  many.resize(50);
  EXPECT_EQ(Drawn(DType::kBF16, "[50]", 7), many);
  EXPECT_NE(Drawn(DType::kBF16, "[50]", 8), many);
}

TEST(DrawingTest, DensityIsTheShareOfNonzeros) {
  const std::vector<double> values = Drawn(DType::kF32, "[200, 100], density=0.1");
  EXPECT_NEAR(std::count(values.begin(), values.end(), 0.0), 18000, 200);
}

TEST(DrawingTest, RefusesARangeThatTheDTypeCannotFill) {
  EXPECT_THAT(BindText("x = input(u8, [2], high=257)"), RefusedWith("leaves the range"));
  EXPECT_THAT(BindText("x = input(f32, [2], low=1)"), RefusedWith("there are none"));
  EXPECT_THAT(BindText("x = input(bf16, [2], low=257, high=258)"), RefusedWith("there are none"));
}

TEST(DrawingTest, StopsWhenCancelled) {
  StopToken stop;
  stop.Cancel();
  EXPECT_TRUE(absl::IsCancelled(BindText("x = input(f32, [9])", {}, {.stop = &stop}).status()));
}

}  // namespace
}  // namespace stridewise
