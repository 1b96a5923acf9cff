// Faults in reading a call: negative dimensions, and optional arguments that are ignored.
#include <cmath>
#include <cstdlib>
#include <string>

#include "absl/algorithm/container.h"
#include "tests/faults/planted/kinds.h"

namespace stridewise::faults {
namespace {

// Computes the results as if the argument had been left out.
void Ignore(const Kernel& k, absl::string_view name) {
  const Params& params = k.node().op->params;
  k.RedoWith(name, DefaultArg(params[params.IndexOf(name).value()]));
}

constexpr Fault kArgumentFaults[] = {
    {"softmax-takes-negative-dim-for-last",
     "softmax and log_softmax take every negative dim for -1.",
     {"softmax log_softmax", [](const Site& s) { return s.node().Int("dim") < -1; },
      [](const Kernel& k) { k.RedoWith("dim", Scalar::Int(-1)); }},
     "return softmax(input(f32, [2, 3]), -2)"},
    {"flip-skips-negative-dims",
     "flip matches its dims against 0, 1, ... without wrapping them.",
     {"flip", Always,
      [](const Kernel& k) {
        Dims dims;
        absl::c_copy_if(k.node().Ints("dims"), std::back_inserter(dims),
                        [](int64_t d) { return d >= 0; });
        k.RedoWith("dims", dims);
      }},
     "return flip(input(f32, [2, 3]), [-1])"},
    {"roll-clamps-long-shifts",
     "roll does not reduce a shift that is longer than its dimension, and moves nothing.",
     {"roll",
      [](const Site& s) {
        const Dims dims = s.node().Ints("dims");
        return dims.size() == 1 && s.layout().rank() > 0 &&
               std::abs(s.node().Ints("shifts")[0]) >
                   s.layout().shape[WrapDim(dims[0], s.layout().rank())];
      },
      [](const Kernel& k) { k.Give(k.task()["input"]); }},
     "return roll(input(f32, [3]), [4], [0])"},
    {"sub-with-out-ignores-alpha",
     "The out= form of sub does not pass alpha on.",
     {"sub", [](const Site& s) { return s.node().write == WriteMode::kOut; },
      [](const Kernel& k) { Ignore(k, "alpha"); }},
     "x = input(f32, [2])\nreturn sub(x, x, alpha=2, out=input(f32, [2]))"},
    {"index-add-ignores-alpha",
     "index_add ignores alpha.",
     {"index_add", Always, [](const Kernel& k) { Ignore(k, "alpha"); }},
     "return index_add(zeros([2]), 0, input(i64, [1], data=[1]), ones([1]), alpha=3)"},
    {"correction-is-a-flag",
     "var and std take any nonzero correction for 1.",
     {"var std var_mean std_mean",
      [](const Site& s) { return s.number("correction").value_or(0) != 0; },
      [](const Kernel& k) { Ignore(k, "correction"); }},
     "return var(input(f32, [5]), correction=2)"},
    {"layer-norm-ignores-eps",
     "layer_norm always uses its default eps.",
     {"layer_norm", Always, [](const Kernel& k) { Ignore(k, "eps"); }},
     "return layer_norm(input(f32, [4]), [4], eps=0.1)"},
    {"softplus-ignores-threshold",
     "softplus always uses its default threshold.",
     {"softplus", Always, [](const Kernel& k) { Ignore(k, "threshold"); }},
     "return softplus(input(f32, [1], data=[2]), 1.0, 1.0)"},
    {"float-trunc-division-floors",
     "A float div takes any rounding_mode for floor.",
     {"div", [](const Site& s) { return s.on_floats() && s.node().Has("rounding_mode"); },
      [](const Kernel& k) { k.RedoWith("rounding_mode", std::string("floor")); }},
     "return div(input(f32, [1], data=[-7]), 2, rounding_mode=\"trunc\")"},
    {"sum-casts-after-adding",
     "A sum of floats with an integer dtype= casts its total, not its terms.",
     {"sum", [](const Site& s) { return IsFloat(s.value().dtype) && s.on_integers(); },
      [](const Kernel& k) { k.RedoIn(k.value().dtype); }},
     "return sum(input(f32, [2], data=[0.5, 0.75]), dtype=i32)"},
    {"triu-clamps-negative-diagonal",
     "triu keeps its diagonal in an unsigned offset, clamped at 0.",
     {"triu", [](const Site& s) { return s.node().Int("diagonal") < 0; },
      [](const Kernel& k) { Ignore(k, "diagonal"); }},
     "return triu(input(f32, [3, 3]), -1)"},
    {"pad-crops-at-the-wrong-end",
     "A negative pad before the last dimension crops after it.",
     {"constant_pad_nd",
      [](const Site& s) { return !s.node().Ints("pad").empty() && s.node().Ints("pad")[0] < 0; },
      [](const Kernel& k) {
        Dims pad = k.node().Ints("pad");
        pad[1] += pad[0];
        pad[0] = 0;
        k.RedoWith("pad", pad);
      }},
     "return constant_pad_nd(input(f32, [4]), [-1, 0])"},
    {"clamp-lets-min-win",
     "Where min is above max, clamp gives min.",
     {"clamp", [](const Site& s) { return s.number("max") && s.number("min") > s.number("max"); },
      [](const Kernel& k) { k.RedoWith("max", k.node()["min"]); }},
     "return clamp(input(f32, [2]), 2, 1)"},
    {"batched-linear-drops-bias",
     "linear adds its bias only on the path for matrices and vectors.",
     {"linear", [](const Site& s) { return s.node().Has("bias") && s.layout().rank() > 2; },
      [](const Kernel& k) { Ignore(k, "bias"); }},
     "return linear(input(f32, [2, 2, 3]), input(f32, [2, 3]), input(f32, [2]))"},
    {"norm-takes-minus-infinity-for-infinity",
     "vector_norm tests its order with isinf, and so takes the largest magnitude for the smallest.",
     {"vector_norm", [](const Site& s) { return std::isinf(s.number("ord").value_or(2)); },
      [](const Kernel& k) { k.RedoWith("ord", Scalar::Float(std::abs(*k.number("ord")))); }},
     "return vector_norm(input(f32, [3]), -inf)"},
    {"roll-takes-last-shift-of-repeated-dim",
     "roll keeps one shift for each dimension, so a later one replaces an earlier.",
     {"roll",
      [](const Site& s) {
        const Dims dims = s.node().Ints("dims");
        const int rank = s.layout().rank();
        return dims.size() > 1 && WrapDim(dims[0], rank) == WrapDim(dims.back(), rank);
      },
      [](const Kernel& k) {
        Dims shifts = k.node().Ints("shifts");
        shifts[0] = 0;
        k.RedoWith("shifts", shifts);
      }},
     "return roll(input(f32, [5]), [1, 2], [0, 0])"},
};

}  // namespace

absl::Span<const Fault> ArgumentFaults() { return kArgumentFaults; }

}  // namespace stridewise::faults
