// Faults of rewrites and of fusion, which need a pattern of ops.
#include <cmath>

#include "absl/algorithm/container.h"
#include "tests/faults/planted/kinds.h"

namespace stridewise::faults {
namespace {

// Gives what the producer of the operand was given, as if the two ops cancelled.
void SkipBoth(const Kernel& k) { k.Give(k.task()[k.From("views movement elementwise")->id()]); }

// Whether one of `producers` gave the operand from a tensor that could stand for the result.
bool Undoes(const Site& s, absl::string_view producers) {
  const std::optional<Site> first = s.From(producers);
  return first && !first->writes() && first->operand_count() == 1 &&
         first->value().dtype == s.result().dtype &&
         first->layout().shape == s.result().layout.shape;
}

// An earlier reduction that differs from this one only in its dimensions.
std::optional<Site> SiblingAlongOtherDims(const Site& s) {
  return s.Earlier([&](const Site& earlier) {
    return earlier.node().op == s.node().op && earlier.id() == s.id() &&
           earlier.result().layout.shape == s.result().layout.shape &&
           earlier.lane_dims() != s.lane_dims();
  });
}

void LeavePaddingAlone(const Kernel& k) {
  const Scalar fill = Cast(k.From("constant_pad_nd")->node().Number("value"), k.dtype());
  k.MapReals([&](double a, double, double y) { return a == fill.ToDouble() ? a : y; });
}

constexpr Fault kFusionFaults[] = {
    {"x-minus-x-is-zero",
     "x - x is folded to 0 for floats too, infinities and NaN included.",
     {"sub",
      [](const Site& s) {
        return s.on_floats() && s.operand_count() == 2 && s.id(0) == s.id(1) &&
               s.number("alpha") == 1;
      },
      [](const Kernel& k) { k.MapResult([](double) { return 0; }); }},
     "x = input(f32, [1], data=[inf])\nreturn x - x"},
    {"times-zeros-is-zero",
     "A multiplication by a tensor of zeros made in the graph is folded to it.",
     {"mul",
      [](const Site& s) {
        return s.on_floats() && (s.From("zeros zeros_like", 0) || s.From("zeros zeros_like", 1));
      },
      [](const Kernel& k) { k.MapResult([](double) { return 0; }); }},
     "return input(f32, [1], data=[nan]) * zeros([1])"},
    {"cast-through-integer-cancels",
     "A cast to an integer or bool dtype and back is removed.",
     {"to", [](const Site& s) { return !IsFloat(s.value().dtype) && Undoes(s, "to"); }, SkipBoth},
     "return input(f32, [1], data=[1.5]).to(i32).to(f32)"},
    {"sqrt-of-square-cancels",
     "sqrt(square(x)) becomes x, without its abs.",
     {"sqrt", [](const Site& s) { return Undoes(s, "square"); }, SkipBoth},
     "return sqrt(square(input(f32, [1], data=[-2])))"},
    {"any-two-flips-cancel",
     "Two flips in a row are removed, whatever their dimensions.",
     {"flip", [](const Site& s) { return Undoes(s, "flip"); }, SkipBoth},
     "return input(f32, [2, 3]).flip(0).flip(1)"},
    {"amax-commutes-with-neg",
     "amax(-x) becomes -amax(x), not -amin(x).",
     {"amax", [](const Site& s) { return s.on_floats() && s.From("neg"); },
      [](const Kernel& k) {
        k.ReduceReals([](Reals x, double) { return *absl::c_min_element(x); });
      }},
     "return amax(-input(f32, [3]))"},
    {"negative-factor-leaves-max",
     "A constant factor is moved out of a max or min, also a negative one.",
     {"amax amin max min",
      [](const Site& s) {
        const std::optional<Site> scale = s.From("mul div");
        return s.Is("reductions") && scale && scale->number("other").value_or(0) < 0;
      },
      [](const Kernel& k) {
        k.ReduceReals([&](Reals x, double) {
          return k.Is("amax max") ? *absl::c_min_element(x) : *absl::c_max_element(x);
        });
      }},
     "return amax(input(f32, [3]) * -2)"},
    {"not-of-comparison-is-inverted",
     "logical_not of a float comparison becomes the opposite comparison, which NaN fails too.",
     {"logical_not bitwise_not",
      [](const Site& s) {
        const std::optional<Site> comparison = s.From("lt le gt ge");
        return comparison && comparison->on_floats() && !comparison->writes();
      },
      [](const Kernel& k) {
        for (const ValueId id : k.From("elementwise")->node().AllOperands()) {
          const Array x = k.task()[id].Expand(k.out().shape());
          for (int64_t i = 0; i < k.size(); ++i) {
            if (std::isnan(RealAt(x, i))) StoreInteger(k.out(), i, 0);
          }
        }
      }},
     "return logical_not(input(f32, [1], data=[nan]) < 0)"},
    {"function-moves-inside-pad",
     "A function of a padded tensor is applied before the padding, which so stays as it was.",
     {"exp exp2 cos sigmoid neg abs relu tanh square",
      [](const Site& s) { return s.on_floats() && s.From("constant_pad_nd"); }, LeavePaddingAlone},
     "return exp(constant_pad_nd(input(f32, [2]), [1, 1]))"},
    {"relu-epilogue-precedes-bias",
     "A relu that is fused into linear or addmm is applied before the bias is added.",
     {"relu",
      [](const Site& s) {
        const std::optional<Site> product = s.From("linear addmm");
        return s.on_floats() && product && product->operand_count() == 3 && !product->writes();
      },
      [](const Kernel& k) {
        const Site product = *k.From("matmul");
        const Array bias =
            k.task()[product.id(product.Is("addmm") ? 0 : 2)].Expand(k.out().shape());
        const Array x = k.task()["input"];
        for (int64_t i = 0; i < k.size(); ++i) {
          StoreReal(k.out(), i, std::fmax(RealAt(x, i), RealAt(bias, i)));
        }
      }},
     "return relu(linear(-ones([1]), ones([1, 1]), ones([1])))"},
    {"fused-multiply-add-drops-alpha",
     "A multiplication and the add that reads it become one FMA, which has no place for alpha.",
     {"add", [](const Site& s) { return s.number("alpha") != 1 && s.From("mul", 1); },
      [](const Kernel& k) { k.RedoWith("alpha", Scalar::Int(1)); }},
     "x = input(f32, [3])\nreturn add(x, x * x, alpha=2)"},
    {"sibling-reductions-merge",
     "Two reductions of one tensor to one shape are computed once, though their dims differ.",
     {"reductions", [](const Site& s) { return SiblingAlongOtherDims(s).has_value(); },
      [](const Kernel& k) { k.Give(k.task()[SiblingAlongOtherDims(k)->node().results[0]]); }},
     "x = input(f32, [3, 3])\nreturn x.sum(0), x.sum(1)"},
    {"narrow-integers-stay-wide-when-fused",
     "An 8-bit sum or product that is fused into a comparison or a division does not wrap first.",
     {"lt le gt ge floor_divide remainder",
      [](const Site& s) {
        const std::optional<Site> first = s.From("add mul");
        return s.on_integers() && SizeOf(s.dtype()) == 1 && s.node().IsTensor("input") && first &&
               first->on(s.dtype()) && !first->writes() && first->operand_count() == 2 &&
               first->number("alpha").value_or(1) == 1;
      },
      [](const Kernel& k) {
        const Site first = *k.From("elementwise");
        const Array a = k.task()[first.id(0)].As(k.dtype()).Expand(k.out().shape());
        const Array b = k.task()[first.id(1)].As(k.dtype()).Expand(k.out().shape());
        const Array other = k.Broadcast("other");
        for (int64_t i = 0; i < k.size(); ++i) {
          const double x =
              first.Is("add") ? RealAt(a, i) + RealAt(b, i) : RealAt(a, i) * RealAt(b, i);
          const double y = RealAt(other, i);
          if (k.Is("floor_divide remainder")) {
            const double quotient = std::floor(x / y);
            StoreReal(k.out(), i, k.Is("remainder") ? x - (quotient * y) : quotient);
          } else {
            StoreInteger(k.out(), i, x == y ? k.Is("le ge") : (x < y) == k.Is("lt le"));
          }
        }
      }},
     "x = input(u8, [1], data=[200])\nreturn (x + x) // 2"},
    {"slice-of-cat-reads-first-part",
     "A slice of a cat along another dimension than the first is resolved as if it started at 0.",
     {"slice narrow select",
      [](const Site& s) {
        const std::optional<Site> cat = s.From("cat");
        const int rank = s.layout().rank();
        return cat && cat->operand_count() > 1 && s.size() > 0 &&
               WrapDim(s.node().Int("dim"), rank) > 0 &&
               WrapDim(s.node().Int("dim"), rank) == WrapDim(cat->node().Int("dim"), rank);
      },
      [](const Site& s, Program& p) {
        p.values[static_cast<size_t>(s.node().results[0])].layout.offset = s.layout().offset;
      }},
     "x = input(f32, [2, 2])\nreturn cat([x, -x], 1)[:, 2:] * 2"},
};

}  // namespace

absl::Span<const Fault> FusionFaults() { return kFusionFaults; }

}  // namespace stridewise::faults
