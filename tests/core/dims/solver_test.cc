#include "core/dims/solver.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "gtest/gtest.h"

namespace stridewise {
namespace {

int64_t Highest(Range range) { return range.high; }

struct Arithmetic {
  const char* name;
  std::function<Dim(Solver&, Dim, Dim)> constrain;
  std::function<int64_t(int64_t, int64_t)> compute;
};

std::vector<Arithmetic> EveryArithmetic() {
  return {
      {"sum", &Solver::Sum, std::plus<>()},
      {"difference", &Solver::Difference, std::minus<>()},
      {"product", [](Solver& s, Dim a, Dim b) { return s.Product(a, b); }, std::multiplies<>()},
      {"min", &Solver::Min, [](int64_t a, int64_t b) { return std::min(a, b); }},
      {"max", &Solver::Max, [](int64_t a, int64_t b) { return std::max(a, b); }},
      {"floor", &Solver::FloorQuotient, std::divides<>()},
      {"ceil", &Solver::CeilQuotient, [](int64_t a, int64_t b) { return (a + b - 1) / b; }},
  };
}

TEST(SolverTest, IsPlainArithmeticOnConstants) {
  for (const auto& [name, constrain, compute] : EveryArithmetic()) {
    Solver solver;
    for (int64_t a = 0; a <= 6; ++a) {
      for (int64_t b = 1; b <= 6; ++b) {
        EXPECT_EQ(constrain(solver, a, b), Dim(compute(a, b))) << name;
      }
    }
    EXPECT_EQ(solver.Save().variables, 0U);
  }
}

TEST(SolverTest, FindsOperandsExactlyWhenTryingAllOfThemDoes) {
  for (const auto& [name, constrain, compute] : EveryArithmetic()) {
    for (int64_t wanted = -7; wanted <= 37; ++wanted) {
      bool exists = false;
      for (int64_t a = 0; a <= 6; ++a) {
        for (int64_t b = 1; b <= 6; ++b) exists = exists || compute(a, b) == wanted;
      }
      Solver solver;
      const Dim a = solver.NewVariable({0, 6});
      const Dim b = solver.NewVariable({1, 6});
      const bool solved = solver.Equal(constrain(solver, a, b), wanted) && solver.Solve(Highest);
      ASSERT_EQ(solved, exists) << name << " " << wanted;
      if (solved) {
        EXPECT_EQ(compute(solver.RangeOf(a).low, solver.RangeOf(b).low), wanted) << name;
      }
    }
  }
}

TEST(SolverTest, ExactDivisionNarrowsToMultiples) {
  Solver solver;
  const Dim size = solver.NewVariable({17, 70});
  ASSERT_TRUE(solver.ExactQuotient(size, 16));
  EXPECT_EQ(solver.RangeOf(size), (Range{32, 64}));
  EXPECT_FALSE(solver.ExactQuotient(7, 2));
}

TEST(SolverTest, AskingIfASizeIsOneSettlesThatItIsNot) {
  Solver solver;
  const Dim size = solver.NewVariable({0, 2});
  EXPECT_FALSE(solver.Is(size, 1));
  ASSERT_TRUE(solver.Solve([](Range) { return 1; }));
  EXPECT_NE(solver.Known(size), 1);
  EXPECT_TRUE(solver.Is(1, 1));
}

TEST(SolverTest, RestoreForgetsAConflict) {
  Solver solver;
  const Dim size = solver.NewVariable({1, Solver::kLimit / 2});
  const Solver::Checkpoint before = solver.Save();
  EXPECT_FALSE(solver.AtMost(solver.Sum(size, 1), size));
  solver.Restore(before);
  EXPECT_EQ(solver.RangeOf(size), (Range{1, Solver::kLimit / 2}));
  EXPECT_TRUE(solver.Equal(size, 5));
}

TEST(SolverTest, EqualVariablesShareTheirConstraintsUntilRestored) {
  Solver solver;
  const Dim a = solver.NewVariable({0, 9});
  const Dim b = solver.NewVariable({2, 20});
  const Dim twice_b = solver.Product(b, 2);
  const Solver::Checkpoint apart = solver.Save();
  ASSERT_TRUE(solver.Equal(b, a));
  EXPECT_EQ(solver.Representative(b), a);
  EXPECT_EQ(solver.RangeOf(twice_b), (Range{4, 18}));
  EXPECT_FALSE(solver.Unequal(a, b));
  ASSERT_TRUE(solver.Equal(a, 7));
  EXPECT_EQ(solver.Known(twice_b), 14);

  solver.Restore(apart);
  ASSERT_TRUE(solver.Equal(a, 0));
  EXPECT_EQ(solver.RangeOf(twice_b), (Range{4, 40}));
}

TEST(SolverTest, SaturatesInsteadOfOverflowing) {
  Solver solver;
  EXPECT_EQ(solver.Product(INT64_MAX, INT64_MAX), Dim(Solver::kLimit));
  EXPECT_EQ(solver.Sum(INT64_MAX, INT64_MAX), Dim(Solver::kLimit));
  EXPECT_EQ(solver.Difference(-1, INT64_MAX), Dim(-Solver::kLimit));
}

}  // namespace
}  // namespace stridewise
