// How a search for a smaller failing program asks the target.
#pragma once

#include <cstddef>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/program/program.h"

namespace stridewise {

// Runs candidates, whose inputs have their contents, and gives the position of the first that fails
// in the wanted way.
using FirstFailing =
    absl::FunctionRef<absl::StatusOr<std::optional<size_t>>(absl::Span<const Program>)>;

}  // namespace stridewise
