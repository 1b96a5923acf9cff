// Python's operators on numbers, sequences and tensors.
#pragma once

#include "absl/status/statusor.h"
#include "core/program/text/object.h"
#include "core/program/text/tracer.h"

namespace stridewise::text {

absl::StatusOr<Object> ApplyUnary(Tracer& tracer, Operator op, const Object& operand);

// Not for `and` and `or`, which decide whether to evaluate their right side.
absl::StatusOr<Object> ApplyBinary(Tracer& tracer, Operator op, const Object& left,
                                   const Object& right);

// The value of `left op= right`. A tensor or a list is changed in place, and is the result.
absl::StatusOr<Object> ApplyAugmented(Tracer& tracer, Operator op, const Object& left,
                                      const Object& right);

}  // namespace stridewise::text
