// Faults at NaN, the infinities and the two zeros, and wrong identities.
#include <cmath>
#include <limits>

#include "absl/algorithm/container.h"
#include "tests/faults/planted/kinds.h"

namespace stridewise::faults {
namespace {

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
constexpr double kUnbounded = std::numeric_limits<double>::infinity();

bool ReducesNothing(const Site& s) { return s.lane_length() == 0; }
void GiveZeros(const Kernel& k) { k.Give(k.task().Number(Scalar::Int(0))); }

void BlendByArithmetic(const Kernel& k) {
  const Array if_true = k.Broadcast("input");
  const Array if_false = k.Broadcast("other");
  const Array mask = k.Broadcast("condition");
  for (int64_t i = 0; i < k.size(); ++i) {
    const double unused = RealAt(RealAt(mask, i) != 0 ? if_false : if_true, i);
    if (!std::isfinite(unused)) StoreReal(k.out(), i, kNotANumber);
  }
}

constexpr Fault kSpecialValueFaults[] = {
    {"amax-loses-nan",
     "amax folds with fmax, which skips NaN.",
     {"amax", OnFloats,
      [](const Kernel& k) {
        k.ReduceReals([](Reals x, double y) {
          const auto larger = [](double a, double b) { return std::fmax(a, b); };
          return std::isnan(y) ? absl::c_accumulate(x, y, larger) : y;
        });
      }},
     "return amax(input(f32, [3], data=[1, nan, 2]))"},
    {"relu-loses-nan",
     "relu is x > 0 ? x : 0.",
     {"relu", OnFloats,
      [](const Kernel& k) { k.MapResult([](double y) { return std::isnan(y) ? 0 : y; }); }},
     "return relu(input(f32, [1], data=[nan]))"},
    {"minimum-loses-nan-on-the-left",
     "minimum is the processor's instruction, which gives its second operand if one is NaN.",
     {"minimum", OnFloats,
      [](const Kernel& k) {
        k.MapReals([](double a, double b, double y) { return std::isnan(a) ? b : y; });
      }},
     "return minimum(input(f32, [1], data=[nan]), ones([1]))"},
    {"ge-is-not-lt",
     "a >= b is computed as not a < b, which holds for NaN.",
     {"ge", OnFloats,
      [](const Kernel& k) {
        k.MapReals([](double a, double b, double) { return a < b ? 0 : 1; });
      }},
     "return input(f32, [1], data=[nan]) >= 0"},
    {"nanmean-counts-nans",
     "nanmean divides by the number of all elements.",
     {"nanmean", OnFloats,
      [](const Kernel& k) {
        k.ReduceReals([](Reals x, double y) {
          const auto numbers = absl::c_count_if(x, [](double each) { return !std::isnan(each); });
          return y * (static_cast<double>(numbers) / static_cast<double>(x.size()));
        });
      }},
     "return nanmean(input(f32, [2], data=[4, nan]))"},
    {"where-blends-by-arithmetic",
     "where is m * a + (1 - m) * b, so an infinity or a NaN leaks from the side not taken.",
     {"where", OnFloats, BlendByArithmetic},
     "x = input(f32, [2], data=[1, inf])\nreturn where(isinf(x), 0.0, x)"},
    {"addmm-reads-input-at-beta-0",
     "addmm multiplies its input by a beta of 0, and so lets its NaNs through.",
     {"addmm", [](const Site& s) { return s.on_floats() && s.number("beta") == 0; },
      [](const Kernel& k) {
        const Array input = k.Broadcast("input");
        for (int64_t i = 0; i < k.size(); ++i) {
          if (!std::isfinite(RealAt(input, i))) StoreReal(k.out(), i, kNotANumber);
        }
      }},
     "return addmm(full([1], nan), input(f32, [1, 2]), input(f32, [2, 1]), beta=0)"},
    {"logsumexp-subtracts-infinite-max",
     "logsumexp subtracts a maximum that is infinite, which gives NaN.",
     {"logsumexp", [](const Site& s) { return s.lane_length() > 0; },
      [](const Kernel& k) {
        k.MapResult([](double y) { return std::isinf(y) ? kNotANumber : y; });
      }},
     "return logsumexp(input(f32, [2], data=[-inf, -inf]), 0)"},
    {"sigmoid-overflows",
     "sigmoid is exp(x) / (1 + exp(x)), which is NaN once exp overflows.",
     {"sigmoid", OnFloats,
      [](const Kernel& k) {
        k.MapReals([&](double a, double, double y) {
          return std::exp(a) > MaxFloat(ArithmeticDType(k.dtype())) ? kNotANumber : y;
        });
      }},
     "return sigmoid(input(f32, [1], data=[100]))"},
    {"pow-through-log",
     "A power with a tensor exponent is exp(b * log(a)), which is NaN for a negative base.",
     {"pow", [](const Site& s) { return s.on_floats() && s.node().IsTensor("exponent"); },
      [](const Kernel& k) {
        k.MapReals([](double a, double, double y) { return a < 0 ? kNotANumber : y; });
      }},
     "return pow(input(f32, [1], data=[-2]), input(f32, [1], data=[2]))"},
    {"neg-subtracts-from-zero",
     "neg is 0 - x, which never gives -0.",
     {"neg", OnFloats,
      [](const Kernel& k) { k.MapReals([](double a, double, double) { return 0 - a; }); }},
     "return neg(input(f32, [1], data=[0.0]))"},
    {"abs-keeps-negative-zero",
     "abs is x < 0 ? -x : x.",
     {"abs", OnFloats,
      [](const Kernel& k) { k.MapReals([](double a, double, double) { return a < 0 ? -a : a; }); }},
     "return abs(input(f32, [1], data=[-0.0]))"},
    {"floor-through-i32",
     "floor goes through an i32, which cannot hold large values.",
     {"floor", OnFloats,
      [](const Kernel& k) {
        k.MapResult(
            [](double y) { return std::isfinite(y) && std::abs(y) > 0x1p31 ? -0x1p31 : y; });
      }},
     "return floor(input(f32, [1], data=[1e10]))"},
    {"amin-starts-from-largest-finite",
     "amin starts from the largest finite value, not from infinity.",
     {"amin", OnFloats,
      [](const Kernel& k) {
        k.MapResult([&](double y) { return y == kUnbounded ? MaxFloat(k.dtype()) : y; });
      }},
     "return amin(input(f32, [2], data=[inf, inf]))"},
    {"max-starts-from-smallest-positive",
     "A full max of f64 starts from numeric_limits::min(), which is positive.",
     {"max",
      [](const Site& s) { return s.on(DType::kF64) && s.Is("reductions") && !s.node().Has("dim"); },
      [](const Kernel& k) {
        k.MapResult([](double y) { return y <= 0 ? std::numeric_limits<double>::min() : y; });
      }},
     "return max(input(f64, [2], data=[-1, -2]))"},
    {"empty-prod-is-zero",
     "The product of no elements is the cleared buffer's 0.",
     {"prod", ReducesNothing, GiveZeros},
     "return prod(input(f32, [2, 0]), 1)"},
    {"empty-all-is-false",
     "all of no elements is the cleared buffer's False.",
     {"all", ReducesNothing, GiveZeros},
     "return all(input(bool, [0]))"},
    {"atan2-ignores-sign-of-zero",
     "atan2 picks its half plane by a < 0, so -0 gives +pi.",
     {"atan2", OnFloats,
      [](const Kernel& k) {
        k.MapReals([](double a, double b, double y) { return a == 0 && b < 0 ? std::abs(y) : y; });
      }},
     "return atan2(input(f32, [1], data=[-0.0]), -ones([1]))"},
    {"nan-to-num-uses-f32-limits",
     "nan_to_num replaces an f64 infinity with the largest f32.",
     {"nan_to_num", [](const Site& s) { return s.on(DType::kF64) && !s.node().Has("posinf"); },
      [](const Kernel& k) { k.RedoWith("posinf", Scalar::Float(MaxFloat(DType::kF32))); }},
     "return nan_to_num(input(f64, [1], data=[inf]))"},
};

}  // namespace

absl::Span<const Fault> SpecialValueFaults() { return kSpecialValueFaults; }

}  // namespace stridewise::faults
