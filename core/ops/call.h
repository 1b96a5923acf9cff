// An op applied to arguments.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"
#include "core/tensor/dtype.h"
#include "core/tensor/layout.h"
#include "core/tensor/scalar.h"

namespace stridewise {

struct Op;

// Names a tensor of a program.
enum class ValueId : int32_t {};
using ValueIds = absl::InlinedVector<ValueId, 2>;

// None, a number, a list of integers, a dtype, a word such as "tanh", a tensor, or a list of them.
using Arg = std::variant<std::monostate, Scalar, Dims, DType, std::string, ValueId, ValueIds>;

// `args` has one entry for each of the op's parameters, in their order, with defaults filled in.
// Arguments stay as they were written (a dim may be negative), so that a target sees that spelling.
// Parameters have PyTorch's names; the first tensor is "input" (or "tensors", or "condition").
struct Call {
  const Op* op = nullptr;
  std::vector<Arg> args;

  // None if the op has no such parameter.
  const Arg& operator[](absl::string_view name) const;

  bool Has(absl::string_view name) const;  // Whether the argument is not None.
  bool IsTensor(absl::string_view name) const;

  // These require an argument of the kind.
  ValueId Operand(absl::string_view name) const;
  const ValueIds& Operands(absl::string_view name) const;
  Scalar Number(absl::string_view name) const;
  int64_t Int(absl::string_view name) const;
  const std::string& Word(absl::string_view name) const;
  // A single integer counts as a list of one, and None as an empty list.
  Dims Ints(absl::string_view name) const;
  // None counts as false.
  bool Flag(absl::string_view name) const;

  // Every tensor among the arguments, in order.
  ValueIds AllOperands() const;
};

}  // namespace stridewise
