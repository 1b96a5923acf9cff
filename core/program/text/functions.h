// Calls: ops, and the functions and methods that are not ops, such as `len` and `x.size`.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/program/text/object.h"
#include "core/program/text/tracer.h"

namespace stridewise::text {

// Whether `scope` has a function of this name.
bool HasFunction(Scope scope, absl::string_view name);
// All for which that holds.
std::vector<std::string> FunctionNames(Scope scope);

// PyTorch's second names for dtypes, such as "half" and "long". Each is a method too.
std::optional<DType> DTypeNicknamed(absl::string_view name);

absl::StatusOr<Object> CallFunction(Tracer& tracer, const Function& function, Arguments arguments);

}  // namespace stridewise::text
