// Arithmetic on quantized tensors as primitives. A quantized tensor is the term of its stored
// integers.
#pragma once

#include "core/plan/expr.h"
#include "core/plan/lower/operands.h"
#include "core/program/program.h"

namespace stridewise {

// The integers that `to` stores for the f32 `real`.
Expr Quantize(Expr real, const Value& to);
// The integers that `to` stores for those of `from`.
Expr Requantize(Expr stored, const Value& from, const Value& to);

// add, mul, relu and to.
Expr LowerQuantizedElementwise(ElementwiseOp op, const Operands& in);
Expr LowerQuantizedMean(const Operands& in);

}  // namespace stridewise
