// The values of generated inputs.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/fuzz/generate/needs.h"
#include "core/fuzz/generate/random.h"
#include "core/tensor/allocator.h"
#include "core/tensor/layout.h"

namespace stridewise {

// In the order in which a program's input sets go through them.
enum class ValueClass : uint8_t {
  kWhole,       // Small whole numbers, on which sums and products are exact.
  kSpecial,     // Whole numbers, with NaN, infinities and -0.0 among them.
  kReal,        // Ordinary reals.
  kExtremes,    // Whole numbers, with the dtype's limits, subnormals and integers past 2^31.
  kOneSign,     // All negative, or all positive.
  kWide,        // Large whole numbers, whose sums overflow or round in a narrow accumulator.
  kTies,        // Two or three distinct values.
  kMagnitudes,  // Powers far apart, whose quotients are huge; or all tiny.
  kQuarters,    // Multiples of a quarter: exact, and often halfway between whole numbers.
  kOffset,      // A small spread about a large mean.
};

ValueClass DrawValueClass(Random& random);
// The class of a later input set, given that of set 0. Ten sets in a row have all ten.
ValueClass ValueClassOfSet(ValueClass first, int input_set);

// The storage of an input. Its elements meet `need`, whose bound is a constant. Storage that no
// element covers holds a value that would show in any result.
absl::StatusOr<BufferPtr> DrawContents(DType dtype, const Layout& layout, const Need& need,
                                       Taste taste, ValueClass values, Random& random);

}  // namespace stridewise
