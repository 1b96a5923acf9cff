// A search for sizes that misses none, given the time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/dims/solver.h"

namespace stridewise::templates {

enum class Outcome : uint8_t { kFound, kRefuted, kUnknown };

// The value to try first for the variable at a place in the order, which has this range left.
using SizeAim = absl::FunctionRef<int64_t(size_t place, Range range)>;

// Gives the variables of `order` values, in that order: each its aim, or else a near one, rather
// below than above. Unless it finds them, it leaves the solver as it was. Takes its steps off
// `effort`, and stops when that is used up.
Outcome SearchSizes(Solver& solver, absl::Span<const Dim> order, SizeAim aim, int64_t& effort);

}  // namespace stridewise::templates
