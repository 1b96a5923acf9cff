// Edits that make the elements of inputs plainer.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/fuzz/minimize/proposal.h"
#include "core/tensor/scalar.h"

namespace stridewise::minimize {

// The values on which kernels take other paths, from the most ordinary. A value has one class.
enum class NumberClass : uint8_t {
  kOrdinary,
  kNegative,
  kNegativeZero,
  kTiny,
  kLarge,
  kInfinite,
  kNan
};

inline constexpr auto kUnusualClasses =
    std::to_array({NumberClass::kNan, NumberClass::kInfinite, NumberClass::kLarge,
                   NumberClass::kTiny, NumberClass::kNegativeZero, NumberClass::kNegative});

NumberClass ClassOf(Scalar value);

// Grows with the class, and within it with the magnitude. Zero for zero.
float Oddity(Scalar value);

// Replaces the input's elements of that class by ordinary ones.
bool RemoveClass(Draft& draft, size_t input, NumberClass unwanted);

// Each takes a class of values away, or trades it for a more ordinary one.
void ProposeOrdinaryValues(const Failure& failure, Proposals& proposals);
// Each turns elements into 0, 1, or a number with fewer digits.
void ProposeShorterValues(const Failure& failure, Proposals& proposals);

// The numbers that are shorter to read than `value` as an element of `dtype`, the shortest first.
std::vector<Scalar> ShorterNumbers(Scalar value, DType dtype);

}  // namespace stridewise::minimize
