// Python's numbers and their arithmetic.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/tensor/scalar.h"

namespace stridewise::text {

// Wide enough for the steps of `2**63 - 1`. Arithmetic that leaves it is refused.
using Integer = __int128;
using Number = std::variant<bool, Integer, double>;

enum class Operator : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kFloorDivide,
  kModulo,
  kPower,
  kMatmul,
  kBitAnd,
  kBitOr,
  kBitXor,
  kShiftLeft,
  kShiftRight,
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kIs,
  kIsNot,
  kIn,
  kNotIn,
  kAnd,
  kOr,
  kNegate,
  kPlus,
  kInvert,
  kNot
};

// "+", "//", "is not".
absl::string_view Spelling(Operator op);

// A literal without its sign: "12", "0xFF", "1_000", ".5", "1e-3".
absl::StatusOr<Number> ParseNumber(absl::string_view literal);

double ToDouble(const Number& number);
// A bool is 0 or 1; a float gives nullopt.
std::optional<Integer> ToInteger(const Number& number);
// Refuses an integer that does not fit in 64 bits.
absl::StatusOr<Scalar> ToScalar(const Number& number);
Number ToNumber(Scalar scalar);

absl::StatusOr<Number> Calculate(Operator op, const Number& operand);
absl::StatusOr<Number> Calculate(Operator op, const Number& left, const Number& right);

}  // namespace stridewise::text
