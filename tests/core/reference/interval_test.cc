#include "core/reference/interval.h"

#include <algorithm>
#include <cfloat>
#include <random>
#include <string>
#include <vector>

#include "core/ops/op.h"
#include "core/program/text/parse.h"
#include "core/reference/bound.h"
#include "core/reference/float_rules.h"
#include "core/reference/summation.h"
#include "tests/status_matchers.h"

namespace stridewise::reference {
namespace {

std::string Show(const Bound& bound, DType dtype = DType::kF64) { return ToString(bound, dtype); }

TEST(IntervalTest, KeepsExactResultsExactAndRoundsTheRestOutward) {
  const auto of = Interval::Of;
  EXPECT_EQ(Show(of(0.5) + of(0.25)), "0.75");
  EXPECT_EQ(Show(Sqrt(of(9)) * of(7) / of(2)), "10.5");
  EXPECT_EQ(Show(of(1) + of(1e-30)), "[1.0, 1.0000000000000002]");
  EXPECT_EQ(Show(of(1) / of(3)), "[0.3333333333333333, 0.33333333333333337]");
  EXPECT_EQ(Show(of(1e-200) * of(-1e-200)), "[-5e-324, -0.0]");
  EXPECT_EQ(Show(of(1e200) * of(1e200)), "[1.7976931348623157e+308, inf]");
}

TEST(IntervalTest, FollowsIeeeAtZerosAndInfinities) {
  const Interval one = Interval::Of(1);
  EXPECT_EQ(Show(one / Interval{0.0, 2}), "[0.5, inf]");
  EXPECT_EQ(Show(one / Interval{-0.0, 2}), "[-inf, inf]");
  EXPECT_EQ(Show(Interval{0.0, 1} * Interval::Of(kInfinity)), "inf or nan");
  EXPECT_EQ(Show(Sqrt({-1, 4})), "[-0.0, 2.0] or nan");
  EXPECT_EQ(Show(Maximum(Interval::Of(-0.0), Interval::Of(0.0))), "[-0.0, 0.0]");
}

TEST(BoundTest, ARangeThatWrapsUnevenlyIsUnknown) {
  EXPECT_EQ(Show(Wrap(256, 258, DType::kU8), DType::kU8), "[0, 2]");
  EXPECT_EQ(Show(Wrap(127, 128, DType::kI8), DType::kI8), "[-128, 127]");
  EXPECT_EQ(Show(Convert(Interval{2.5, 3.5}, DType::kI8, {}), DType::kI8), "[2, 3]");
  EXPECT_EQ(Show(Convert(Interval::Of(128), DType::kI8, {}), DType::kI8), "[-128, 127]");
}

// Draws intervals whose ends are often special, and members of them.
class IntervalSampler {
 public:
  double Number() {
    static constexpr double kSpecial[] = {0, 0.5, 1, 2, 3, 100, 800, 1e-310, DBL_MAX, kInfinity};
    const double magnitude =
        Below(2) == 0 ? kSpecial[Below(std::size(kSpecial))] : 8 * Fraction() * Fraction();
    return Below(2) == 0 ? magnitude : -magnitude;
  }

  Interval Draw() {
    const double start = Number();
    const double ends[] = {start, start + (Fraction() / 4), Number()};
    Interval x = Hull(Interval::Of(start), Interval::Of(ends[Below(3)]));
    if (Below(16) == 0) x = {};
    x.nan = !x.has_numbers() || Below(8) == 0;
    return x;
  }

  double MemberOf(const Interval& x) {
    if (!x.has_numbers() || (x.nan && Below(4) == 0)) return kNan;
    const double inside[] = {x.lo, x.hi, Number(), x.lo + (Fraction() * (x.hi - x.lo))};
    const double member = inside[Below(4)];
    return !std::isnan(member) && x.Contains(member) ? member : x.lo;
  }

  double Fraction() { return static_cast<double>(random_() >> 11U) * 0x1p-53; }
  size_t Below(size_t count) { return random_() % count; }

 private:
  std::mt19937_64 random_{1};
};

// A call of each elementwise op on f64 tensors, and the variants that have rules of their own.
std::vector<std::string> ElementwiseCalls() {
  std::vector<std::string> calls = {"add(x, x, alpha=2)", "sub(x, x, alpha=2)",
                                    "div(x, x, rounding_mode='trunc')",
                                    "gelu(x, approximate='tanh')", "clamp(x, x, x)"};
  for (const Op* op : AllOps()) {
    if (!std::holds_alternative<ElementwiseOp>(op->code)) continue;
    std::string call = absl::StrCat(op->name, "(x");
    for (size_t i = 1; i < op->params.size() && op->params[i].required; ++i) call += ", x";
    calls.push_back(call + ")");
  }
  return calls;
}

TEST(FloatRulesTest, EachBoundHoldsTheMeaningAtEveryPointOfItsArguments) {
  const Accuracy accuracy{.transcendental = {.ulps = 1}};
  IntervalSampler sampler;
  int rules = 0;
  for (const std::string& call : ElementwiseCalls()) {
    const absl::StatusOr<Program> program = ParseProgram("x = input(f64, [])\nreturn " + call);
    if (!program.ok()) continue;
    const Node& node = program->nodes[0];
    const FloatRule rule = FloatRuleFor(std::get<ElementwiseOp>(node.op->code), node);
    if (rule.meaning == nullptr) continue;
    const Rounding rounding(accuracy, node.op->code, DType::kF64);
    ++rules;
    for (int trial = 0; trial < 5000; ++trial) {
      const Arguments<Interval> x{sampler.Draw(), sampler.Draw(), sampler.Draw(), sampler.Draw()};
      const Arguments<double> at{sampler.MemberOf(x.a), sampler.MemberOf(x.b),
                                 sampler.MemberOf(x.c), sampler.MemberOf(x.d)};
      const double value = rule.meaning(at, DType::kF64);
      const Interval bound = rule.bound(x, rounding);
      if (bound.Contains(value)) continue;
      ADD_FAILURE() << call << " at " << at.a << ", " << at.b << ", " << at.c << " is " << value
                    << "; on " << Show(x.a) << ", " << Show(x.b) << ", " << Show(x.c)
                    << " the bound is " << Show(bound);
      break;
    }
  }
  EXPECT_GE(rules, 60);
}

Interval BoundF32Sum(const std::vector<float>& terms) {
  const Accuracy accuracy;
  IntervalSum sum;
  for (const float term : terms) sum.Add(Interval::Of(term));
  const Interval total = sum.Total(Rounding(accuracy, ReductionOp::kSum, DType::kF32));
  return Convert(total, DType::kF32, accuracy).interval();
}

TEST(IntervalSumTest, HoldsTheSumInEveryOrder) {
  IntervalSampler sampler;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<float> terms(1 + sampler.Below(5));
    for (float& term : terms) {
      term = static_cast<float>(sampler.Below(8) == 0 ? 3e38 * (1 - (2 * sampler.Fraction()))
                                                      : sampler.Number());
    }
    const Interval bound = BoundF32Sum(terms);
    std::sort(terms.begin(), terms.end());
    do {
      float sum = 0;
      for (const float term : terms) sum += term;
      ASSERT_TRUE(bound.Contains(sum)) << testing::PrintToString(terms) << " " << Show(bound);
    } while (std::next_permutation(terms.begin(), terms.end()));
  }
}

TEST(IntervalSumTest, ATermThatMayOverflowLeavesTheOtherEndAlone) {
  const Accuracy accuracy;
  const Rounding rounding(accuracy, ReductionOp::kSum, DType::kF32);
  IntervalSum sum;
  sum.Add(Interval::Of(-1));
  sum.Add({70000, kInfinity});
  EXPECT_EQ(Show(sum.Total(rounding)), "[69999.0, inf]");
  sum.Add({-kInfinity, -70000});
  EXPECT_EQ(Show(sum.Total(rounding)), "[-inf, inf] or nan");
}

TEST(IntervalSumTest, IsExactJustWhenEveryPartialSumFits) {
  EXPECT_EQ(Show(BoundF32Sum(std::vector<float>(10000, 0.75F))), "7500.0");
  const Interval lossy = BoundF32Sum({0x1p24F, 1, -0x1p24F});
  EXPECT_TRUE(lossy.Contains(0) && lossy.Contains(1)) << Show(lossy);
}

}  // namespace
}  // namespace stridewise::reference
