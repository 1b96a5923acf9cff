// Tensors past what 32 bits can count, against the server at STRIDEWISE_SERVER.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "clients/cpp/client.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

constexpr int64_t kRows = 24576;
constexpr int64_t kColumns = 32768;
constexpr int64_t kBytes = kRows * kColumns * 4;
static_assert(kBytes == int64_t{3} << 30U);

// Distinct for each position, since the factor is odd.
uint32_t ElementAt(int64_t row, int64_t column) {
  return static_cast<uint32_t>((row * kColumns) + column) * 2654435761U;
}

class LargeTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(std::getenv("STRIDEWISE_SERVER"), nullptr) << "use tests/large/run";
    ASSERT_OK_AND_ASSIGN(buffer_, DefaultAllocator().Allocate(kBytes));
    auto* elements = reinterpret_cast<uint32_t*>(buffer_->data());
    for (int64_t row = 0; row < kRows; ++row) {
      for (int64_t column = 0; column < kColumns; ++column) *elements++ = ElementAt(row, column);
    }
  }

  // Runs `return RESULT` with x as a view of the buffer, and prints how long that took.
  absl::StatusOr<Tensor> RunOnBuffer(DType dtype, const Dims& shape, const std::string& result) {
    v1::RunRequest request;
    request.mutable_program()->set_text(
        absl::StrCat("x = input(", Name(dtype), ", ", ToString(shape), ")\nreturn ", result));
    const auto start = std::chrono::steady_clock::now();
    ASSIGN_OR_RETURN(const RunResult run,
                     Client::Connect(std::getenv("STRIDEWISE_SERVER"))
                         .Run(request, {{"x", {dtype, ContiguousLayout(shape), buffer_}}}));
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    std::printf("%s: %.1f s, of which %.2f s in the engine\n", result.c_str(), elapsed.count(),
                run.response.timings().run_seconds());
    return run.outputs.at(0);
  }

  const uint8_t* bytes() const { return reinterpret_cast<const uint8_t*>(buffer_->data()); }

 private:
  BufferPtr buffer_;
};

TEST_F(LargeTest, ThreeGibibytesComeBackTransposed) {
  ASSERT_OK_AND_ASSIGN(const Tensor copy,
                       RunOnBuffer(DType::kI32, {kRows, kColumns}, "x.t().contiguous()"));
  ASSERT_EQ(copy.layout, ContiguousLayout({kColumns, kRows}));
  const auto* elements = reinterpret_cast<const uint32_t*>(copy.buffer->data());
  int64_t wrong = 0;
  for (int64_t column = 0; column < kColumns; ++column) {
    for (int64_t row = 0; row < kRows; ++row) {
      if (*elements++ != ElementAt(row, column)) ++wrong;
    }
  }
  EXPECT_EQ(wrong, 0);
}

TEST_F(LargeTest, ASumOfThreeBillionBytesIsExact) {
  constexpr int64_t kCount = kBytes - 13;
  ASSERT_OK_AND_ASSIGN(const Tensor sum, RunOnBuffer(DType::kU8, {kCount}, "x.sum()"));
  EXPECT_EQ(ReadElements(sum).at(0).ToInt(),
            std::accumulate(bytes(), bytes() + kCount, int64_t{0}));
}

}  // namespace
}  // namespace stridewise
