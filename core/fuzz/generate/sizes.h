// Settles the sizes of a template.
#pragma once

#include "core/fuzz/generate/palette.h"
#include "core/fuzz/generate/template.h"

namespace stridewise {

// Gives every variable a value, so that no tensor is larger than the palette allows, or fails.
[[nodiscard]] bool SolveSizes(Template& pattern, const Setting& setting);

// These take a template whose sizes are solved.
Dims SolvedSizes(const Solver& solver, const Shape& shape);
// Whether it adds up so many floats that the result has a wide interval, unless the sum is exact.
bool HasLongSum(const Template& solved);

}  // namespace stridewise
