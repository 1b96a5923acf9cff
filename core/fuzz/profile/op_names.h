// How options and profiles name ops.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ops/op.h"

namespace stridewise {

// Every overload of an op, or of all ops in a family. "matmul" is the op, and "family:matmul" its
// family. An unknown name is refused, with the nearest as a hint.
absl::StatusOr<std::vector<const Op*>> OpsCalled(const std::string& name);

}  // namespace stridewise
