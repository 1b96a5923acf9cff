// The freedom that an implementation has in floating-point arithmetic.
#pragma once

#include <cstdint>
#include <vector>

#include "core/ops/op_code.h"

namespace stridewise {

// How far a function may be from its true value y: `ulps` units in the last place of y, and
// `absolute` times the epsilon of the arithmetic dtype besides.
struct FunctionError {
  double ulps = 0;
  double absolute = 0;
};

// Whatever these say, an implementation may sum in any order, use FMA within an op, and do an op's
// arithmetic in more precision than its ArithmeticDType.
struct Accuracy {
  struct Exception {
    OpCode op;
    FunctionError error;
  };

  // Whether an op's result may reach the next op without being rounded to its dtype.
  bool may_skip_rounding = false;
  // Whether f16 and bf16 ops may round each step to that dtype. Partial sums still stay in f32...
  bool may_round_steps = false;
  // ...except in these ops, which may do all their arithmetic in f16 or bf16.
  std::vector<OpCode> narrow_ops;

  // Whether every sum and product of f16 or bf16 terms may accumulate in that dtype.
  bool may_accumulate_narrow = false;
  // The significand bits that f32 operands of matrix products may be cut to (TF32: 11); 0 is all.
  int matmul_input_precision = 0;
  // How many steps an element may be off when it is quantized or requantized.
  int quantized_steps = 0;

  // The ops that may ignore a NaN among their operands, such as amax, maximum and relu.
  std::vector<OpCode> nan_dropping_ops;
  bool may_flush_subnormals = false;
  // Whether any zero may have either sign. A zero from a sum, or from max or min, always may.
  bool ignores_zero_sign = false;
  // Whether topk, and a sort without `stable=True`, may put equal elements in any order.
  bool may_break_ties_freely = false;

  double division_ulps = 0;           // Of division and square roots. Zero means correctly rounded.
  FunctionError transcendental;       // Of exp, log, sin, erf, pow and their kin...
  std::vector<Exception> exceptions;  // ...except within these ops.

  // No term of a sum of n goes through more than `sum_depth + n / sum_block` additions.
  int64_t sum_depth = 0;
  int64_t sum_block = 1;
};

}  // namespace stridewise
