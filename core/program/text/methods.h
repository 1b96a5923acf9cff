// The methods of a tensor that are not ops, such as `size`.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/program/text/object.h"
#include "core/program/text/tracer.h"

namespace stridewise::text {

bool IsMethodName(absl::string_view name);
std::vector<absl::string_view> MethodNames();

// The tensor is the first positional argument.
absl::StatusOr<Object> CallMethod(Tracer& tracer, absl::string_view name, Arguments arguments);

}  // namespace stridewise::text
