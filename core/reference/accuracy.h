// The freedom that an implementation has in floating-point arithmetic.
#pragma once

#include <cstdint>
#include <vector>

#include "core/ops/op_code.h"

namespace stridewise {

// How far a function may be from its true value, in units of the arithmetic dtype's epsilon.
struct FunctionError {
  double relative = 0;
  double absolute = 0;
};

// Whatever these say, an implementation may sum in any order, use FMA within an op, and compute an
// op in more precision than its arithmetic dtype.
struct Accuracy {
  struct Exception {
    ElementwiseOp op{};
    FunctionError error;
  };

  // Whether an op's result may reach the next op without being rounded to its dtype.
  bool may_skip_rounding = false;
  // Whether f16 and bf16 ops may round their steps and partial sums, and not only their results.
  bool may_round_steps = false;
  bool may_flush_subnormals = false;
  // Whether a zero result may have either sign.
  bool ignores_zero_sign = false;
  // Whether sort, topk, max(dim) and their kin may return any of several equal elements.
  bool may_break_ties_freely = false;

  FunctionError division;        // Of div, reciprocal and sqrt. Zero means correctly rounded.
  FunctionError transcendental;  // Of exp, log, sin, erf, pow and their kin.
  std::vector<Exception> exceptions;

  // No term of a sum of n goes through more than `sum_depth + n / sum_block` additions, or n.
  int64_t sum_depth = 0;
  int64_t sum_block = 1;
};

}  // namespace stridewise
