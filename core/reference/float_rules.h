// The meaning and the error bound of each elementwise op on floats.
#pragma once

#include "core/ops/op_code.h"
#include "core/program/program.h"
#include "core/reference/interval.h"
#include "core/reference/rounding.h"
#include "core/tensor/dtype.h"

namespace stridewise::reference {

// An op's tensors and numbers at one element, in the order of its signature.
template <typename Number>
struct Arguments {
  Number a{};
  Number b{};
  Number c{};
  Number d{};
};

// A condition's result is 0 or 1. Results are not yet rounded to the op's dtype.
struct FloatRule {
  // `arithmetic` is the dtype of any step whose rounding is part of the meaning.
  double (*meaning)(const Arguments<double>& x, DType arithmetic) = nullptr;
  Interval (*bound)(const Arguments<Interval>& x, const Rounding& rounding) = nullptr;
  // Whether the op is one basic operation, so that IEEE leaves its result no freedom.
  bool is_basic = false;
};

// Empty for the ops that take no floats, and for `where` and `to`, which only move them.
FloatRule FloatRuleFor(ElementwiseOp op, const Node& node);

}  // namespace stridewise::reference
