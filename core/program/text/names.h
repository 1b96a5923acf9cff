// What names and attributes mean when the program has not assigned them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/program/text/object.h"
#include "core/program/text/tracer.h"

namespace stridewise::text {

// The dtype, constant, module or function that `name` is in `scope`.
std::optional<Object> LookUp(Scope scope, absl::string_view name);

// Why LookUp found nothing: the name is refused, or is a slip for a known one or one of
// `variables`.
absl::Status UnknownName(Scope scope, absl::string_view name,
                         std::vector<std::string> variables = {});

// object.name
absl::StatusOr<Object> GetAttribute(Tracer& tracer, const Object& object, absl::string_view name);

}  // namespace stridewise::text
