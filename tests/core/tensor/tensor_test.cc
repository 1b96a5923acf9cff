#include "core/tensor/tensor.h"

#include <cmath>
#include <cstring>
#include <random>

#include "tests/status_matchers.h"

namespace stridewise {
namespace {

using absl::StatusCode;
using testing::HasSubstr;

TEST(DTypeTest, PromotesAsPyTorchDoes) {
  EXPECT_EQ(Promote(DType::kU8, DType::kI8), DType::kI16);
  EXPECT_EQ(Promote(DType::kF16, DType::kBF16), DType::kF32);
  EXPECT_EQ(Promote(DType::kI64, DType::kF16), DType::kF16);
  EXPECT_EQ(Promote(DType::kBool, DType::kU8), DType::kU8);
}

TEST(ScalarTest, RoundsNarrowFloatsToNearestEven) {
  EXPECT_EQ(RoundTo(DType::kF16, 2049), 2048);
  EXPECT_EQ(RoundTo(DType::kF16, 2051), 2052);
  EXPECT_EQ(RoundTo(DType::kF16, 65519), 65504);
  EXPECT_EQ(RoundTo(DType::kF16, -65520), -HUGE_VAL);
  EXPECT_EQ(RoundTo(DType::kF16, 0x1p-25), 0);
  EXPECT_EQ(RoundTo(DType::kF16, 0x1.8p-24), 0x1p-23);
  EXPECT_EQ(RoundTo(DType::kBF16, 257), 256);
  EXPECT_EQ(RoundTo(DType::kBF16, 1e300), HUGE_VAL);
}

TEST(ScalarTest, WrapsIntegers) {
  EXPECT_EQ(Cast(Scalar::Int(-1), DType::kU8), Scalar::Int(255));
  EXPECT_EQ(Cast(Scalar::Int(200), DType::kI8), Scalar::Int(-56));
  EXPECT_EQ(Cast(Scalar::Float(-2.9), DType::kI32), Scalar::Int(-2));
}

TEST(ScalarTest, EveryNarrowFloatSurvivesStoringAndPrinting) {
  for (const DType dtype : {DType::kF16, DType::kBF16}) {
    for (uint32_t pattern = 0; pattern <= UINT16_MAX; ++pattern) {
      const auto bits = static_cast<uint16_t>(pattern);
      const Scalar value = LoadScalar(dtype, reinterpret_cast<const std::byte*>(&bits));
      if (std::isnan(value.ToDouble())) continue;
      const double printed = std::strtod(ToString(value, dtype).c_str(), nullptr);
      uint16_t stored = 0;
      StoreScalar(dtype, Scalar::Float(printed), reinterpret_cast<std::byte*>(&stored));
      ASSERT_EQ(stored, bits) << Name(dtype);
    }
  }
}

TEST(ScalarTest, PrintsTheFewestDigits) {
  EXPECT_EQ(ToString(Scalar::Float(0.1F), DType::kF32), "0.1");
  EXPECT_EQ(ToString(Scalar::Float(3)), "3.0");
  EXPECT_EQ(ToString(Scalar::Float(1e-7)), "1e-07");
}

TEST(LayoutTest, RefusesLayoutsThatOverflowOrLeaveTheStorage) {
  const int64_t huge = int64_t{1} << 40U;
  const auto refused = [](const char* cause) {
    return StatusIs(StatusCode::kInvalidArgument, HasSubstr(cause));
  };
  EXPECT_THAT(CheckShape({huge, 0, huge}), refused("overflow"));
  EXPECT_THAT(CheckLayout({{huge}, {huge}}), refused("overflow"));
  EXPECT_THAT(CheckLayout({{2}, {-1}}), refused("negative"));
  EXPECT_THAT(CheckFits({{2, 3}, {4, 1}, 1}, DType::kF32, 32), IsOk());
  EXPECT_THAT(CheckFits({{2, 3}, {4, 1}, 2}, DType::kF32, 32), refused("out of bounds"));
}

TEST(LayoutTest, TellsDenseFromGappedAndOverlapping) {
  EXPECT_TRUE(IsContiguous(Layout{{2, 1, 3}, {3, 99, 1}}));
  EXPECT_FALSE(IsContiguous(Layout{{2, 3}, {1, 2}}));
  EXPECT_TRUE(IsDense({{2, 3}, {1, 2}}));
  EXPECT_FALSE(IsDense({{2, 3}, {4, 1}}));
  EXPECT_FALSE(MayOverlapItself({{2, 3}, {4, 1}}));
  EXPECT_TRUE(MayOverlapItself({{2, 3}, {2, 1}}));
}

TEST(CopyTest, TransposesEveryElementSizeAtAnyShape) {
  std::mt19937 random(1);
  for (const DType dtype : {DType::kU8, DType::kI16, DType::kI32, DType::kI64}) {
    for (int trial = 0; trial < 12; ++trial) {
      const auto draw = [&](int most) { return static_cast<int64_t>(1 + (random() % most)); };
      const Dims shape = {draw(3), draw(150), draw(150)};
      const Layout layout{shape, {1 + (shape[1] * shape[2]), 1, shape[1]}, 3};
      ASSERT_OK_AND_ASSIGN(const BufferPtr buffer,
                           GuardedAllocator().Allocate(Span(layout) * SizeOf(dtype)));
      for (int64_t i = 0; i < buffer->size(); ++i) buffer->data()[i] = std::byte(random());
      const Tensor from{dtype, layout, buffer};
      ASSERT_OK_AND_ASSIGN(const Tensor to, Contiguous(from, DefaultAllocator()));
      EXPECT_TRUE(ReadElements(to) == ReadElements(from)) << ToString(shape);
    }
  }
}

TEST(BufferPoolTest, KeepsToItsBudgetAndReusesLargeBlocks) {
  constexpr int64_t kMiB = int64_t{1} << 20U;
  BufferPool pool(8 * kMiB);
  ASSERT_OK_AND_ASSIGN(BufferPtr first, pool.Allocate(5 * kMiB));
  first->data()[0] = std::byte{7};
  EXPECT_THAT(pool.Allocate(4 * kMiB),
              StatusIs(StatusCode::kResourceExhausted, HasSubstr("budget")));
  const std::byte* address = first->data();
  first = nullptr;
  EXPECT_EQ(pool.live_bytes(), 0);
  ASSERT_OK_AND_ASSIGN(const BufferPtr second, pool.AllocateZeroed(5 * kMiB));
  EXPECT_EQ(second->data(), address);
  EXPECT_EQ(second->data()[0], std::byte{0});
}

TEST(GuardedAllocatorDeathTest, FaultsOnTheFirstBytePastTheEnd) {
  ASSERT_OK_AND_ASSIGN(const BufferPtr buffer, GuardedAllocator().Allocate(10));
  std::memset(buffer->data(), 0, 10);
  EXPECT_DEATH(*static_cast<volatile std::byte*>(buffer->data() + 10) = std::byte{0}, "");
}

}  // namespace
}  // namespace stridewise
