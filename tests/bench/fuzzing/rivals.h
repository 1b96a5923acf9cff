// The oracles that other fuzzers use. Each compares a target's outputs with the reference's.
#pragma once

#include <array>

#include "core/fuzz/target.h"

namespace stridewise::bench {

inline constexpr auto kRivalNames = std::to_array({"assert_close", "rtol 1e-2", "sums in 5%"});

// Whether each rival objects to `answer`:
//   - torch.testing.assert_close's default tolerances, which depend on the dtype;
//   - rtol 1e-2 with atol 1e-3;
//   - a difference of over 5% in the sum of an output.
// All take NaN for equal to NaN, compare quantized tensors by what they stand for, and object to
// another outcome, dtype or shape. None sees strides, aliasing or the inputs after the run.
std::array<bool, kRivalNames.size()> RivalsObject(const Answer& answer, const Answer& reference);

}  // namespace stridewise::bench
