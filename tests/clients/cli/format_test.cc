#include "clients/cli/format.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace stridewise::cli {
namespace {

std::string Formatted(DType dtype, const Layout& layout, const std::vector<double>& storage) {
  Tensor tensor = *AllocateTensor(dtype, {std::ssize(storage)}, DefaultAllocator());
  std::vector<Scalar> elements;
  elements.reserve(storage.size());
  for (const double value : storage) elements.push_back(Scalar::Float(value));
  WriteElements(elements, tensor);
  tensor.layout = layout;
  return FormatTensor(tensor);
}

TEST(FormatTest, AlignsColumnsAndFollowsStrides) {
  EXPECT_EQ(Formatted(DType::kI32, {{2, 1, 2}, {1, 0, 2}, 1}, {0, 1, 2, -30, 4}),
            "[[[  1, -30]],\n\n [[  2,   4]]]\n");
}

TEST(FormatTest, ChoosesOneNotationForAllFloats) {
  const Layout pair = ContiguousLayout({2});
  EXPECT_EQ(Formatted(DType::kF32, pair, {1, -HUGE_VAL}), "[ 1.0, -inf]\n");
  EXPECT_EQ(Formatted(DType::kF32, pair, {0.25, 10}), "[ 0.2500, 10.0000]\n");
  EXPECT_EQ(Formatted(DType::kF32, pair, {1e-6, 10}), "[1.0000e-06, 1.0000e+01]\n");
  EXPECT_EQ(Formatted(DType::kF32, pair, {0, 0}), "[0.0, 0.0]\n");
}

TEST(FormatTest, ShowsScalarsAndEmptyTensors) {
  EXPECT_EQ(Formatted(DType::kBool, {}, {1}), "True\n");
  EXPECT_EQ(Formatted(DType::kF32, ContiguousLayout({1'000'000, 0}), {}), "[]\n");
}

TEST(FormatTest, ElidesTheMiddleOfALongTensor) {
  EXPECT_EQ(Formatted(DType::kU8, {{2, 1000}, {1, 0}}, {1, 2}),
            "[[1, 1, 1, ..., 1, 1, 1],\n [2, 2, 2, ..., 2, 2, 2]]\n");
}

TEST(FormatTest, StaysShortWhenNoDimensionIsLong) {
  const std::string text = Formatted(DType::kU8, {Dims(40, 2), Dims(40, 0)}, {7});
  EXPECT_LE(std::count(text.begin(), text.end(), '7'), 1000);
  EXPECT_THAT(text, testing::HasSubstr("..."));
}

TEST(FormatTest, ScalesQuantities) {
  EXPECT_EQ(FormatBytes(1023), "1023 B");
  EXPECT_EQ(FormatBytes(3 << 19), "1.5 MiB");
  EXPECT_EQ(FormatSeconds(0.0025), "2.50 ms");
}

}  // namespace
}  // namespace stridewise::cli
